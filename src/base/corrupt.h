/*
 * corrupt.h
 *	  The error for bytes of a cube that no build can have written.
 */
#ifndef CUBOID_CORRUPT_H
#define CUBOID_CORRUPT_H

#define errhint_rebuild() errhint("Rebuild the whole cube: call cube_build() with force => true.")

/* Whoever reads a segment names it in the error's context. */
static inline void
require_stored(bool sound, const char *what)
{
	if (unlikely(!sound))
		ereport(ERROR, errcode(ERRCODE_DATA_CORRUPTED), errmsg("stored %s is corrupt", what),
				errhint_rebuild());
}

#endif
