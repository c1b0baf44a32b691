/*
 * version.h
 *	  The library's version against that of the SQL which this database has installed.
 *
 * The two differ between installing a release and ALTER EXTENSION ... UPDATE.  With older SQL,
 * writes must be tracked and answers be right; anything else may ask for the update.  With newer
 * SQL, the library only adds marks.
 *
 * Each function reads pg_extension, so call it for a job or a cube, and not for a row.  The update
 * makes every backend load its cubes again.
 */
#ifndef CUBOID_VERSION_H
#define CUBOID_VERSION_H

#define LIBRARY_VERSION "0.2.0"

extern bool sql_is_current(void);

/* An error that advises the update, unless the SQL is current.  "feature" begins its message. */
extern void require_current_sql(const char *feature);

/* An error if the SQL is of a later release than the library. */
extern void require_known_sql(void);

/* Where the extension's functions are, or InvalidOid. */
extern Oid extension_schema(void);

extern void version_define_setting(void);

#endif
