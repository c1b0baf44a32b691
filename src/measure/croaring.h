/*
 * croaring.h
 *	  CRoaring, kept apart from any other copy of it in the process.
 *
 * The server loads all libraries into one namespace, and pg_roaringbitmap brings its own release
 * of CRoaring under the same names.  Linked as usual, each would call parts of the other, and
 * crash.  Distributions have no static CRoaring to hide in our library.  So only the small library
 * cuboid_roaring is linked with it, and that is loaded outside the namespace.
 */
#ifndef CUBOID_CROARING_H
#define CUBOID_CROARING_H

#include <roaring/roaring.h>

#ifdef WORDS_BIGENDIAN
#error "cuboid needs a little-endian machine: CRoaring stores bitmaps in the machine's byte order"
#endif

/* The functions that we call. */
typedef struct CRoaring
{
	__typeof__(roaring_bitmap_free) *free;
	__typeof__(roaring_bitmap_get_cardinality) *get_cardinality;
	__typeof__(roaring_bitmap_of_ptr) *of_ptr;
	__typeof__(roaring_bitmap_or_inplace) *or_inplace;
	__typeof__(roaring_bitmap_portable_deserialize_safe) *portable_deserialize_safe;
	__typeof__(roaring_bitmap_portable_serialize) *portable_serialize;
	__typeof__(roaring_bitmap_portable_size_in_bytes) *portable_size_in_bytes;
	__typeof__(roaring_bitmap_run_optimize) *run_optimize;
	__typeof__(roaring_bitmap_to_uint32_array) *to_uint32_array;
} CRoaring;

/* All that cuboid_roaring exports. */
extern PGDLLEXPORT const CRoaring cuboid_roaring;

/* Points to that once croaring_load() has run. */
extern const CRoaring *croaring;

extern void croaring_load(void);

#endif
