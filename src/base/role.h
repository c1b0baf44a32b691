/*
 * role.h
 *	  Running as someone else, as REFRESH MATERIALIZED VIEW does.
 */
#ifndef CUBOID_ROLE_H
#define CUBOID_ROLE_H

typedef struct RoleSwitch
{
	Oid user;
	int security_context;
	int guc_level;
} RoleSwitch;

/*
 * Becomes the role in a restricted operation, with a search_path that no user controls and with
 * row_security off.  An error needs no role_restore(): aborting the transaction does the same.
 */
extern RoleSwitch role_become(Oid role);
extern void role_restore(RoleSwitch previous);

/* Changes a setting until the next role_restore(). */
extern void set_until_restored(const char *name, const char *value);

/* Both raise an error if there is none. */
extern Oid extension_owner(void);
extern Oid relation_owner(Oid relid);

/* Runs statements that we composed, and that call no user's code, as the extension's owner. */
extern void run_as_extension(const char *format, ...) pg_attribute_printf(1, 2);

#endif
