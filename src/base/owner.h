/*
 * owner.h
 *	  Running the expressions of a definition as the cube's owner.
 */
#ifndef CUBOID_OWNER_H
#define CUBOID_OWNER_H

#include "base/role.h"

typedef struct OwnerSwitch
{
	RoleSwitch role;
	ErrorContextCallback context;
} OwnerSwitch;

/* As role_become() and role_restore(), and explains the errors that their search_path causes. */
extern void owner_become(Oid owner, OwnerSwitch *caller);
extern void owner_restore(const OwnerSwitch *caller);

/* The message of an error that was raised between the two, for use without its detail. */
extern const char *owner_error_message(const ErrorData *error);

#endif
