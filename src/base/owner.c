/*
 * owner.c
 *	  Running the expressions of a definition as the cube's owner.
 *
 * A definition is stored with its names resolved, but most functions resolve theirs as they run,
 * and then do not have the search_path that their author is used to.
 */
#include "postgres.h"

#include "base/owner.h"

/* Only an error in the text of a function has a position of its own. */
static bool
is_name_missed(int sqlstate, int internal_position)
{
	return internal_position > 0 &&
		   (sqlstate == ERRCODE_UNDEFINED_FUNCTION || sqlstate == ERRCODE_UNDEFINED_OBJECT ||
			sqlstate == ERRCODE_UNDEFINED_TABLE);
}

static void
explain_search_path(void *unused)
{
	if (!is_name_missed(geterrcode(), getinternalerrposition()))
		return;
	errdetail("A cube calls functions with a search_path of only pg_catalog and pg_temp.");
	errhint("Qualify the names inside the function, or give it SET search_path.");
}

void
owner_become(Oid owner, OwnerSwitch *caller)
{
	*caller = (OwnerSwitch){role_become(owner), {error_context_stack, explain_search_path, NULL}};
	error_context_stack = &caller->context;
}

void
owner_restore(const OwnerSwitch *caller)
{
	Assert(error_context_stack == &caller->context);
	error_context_stack = caller->context.previous;
	role_restore(caller->role);
}

const char *
owner_error_message(const ErrorData *error)
{
	if (!is_name_missed(error->sqlerrcode, error->internalpos))
		return error->message;
	return psprintf("%s on a search_path of only pg_catalog and pg_temp", error->message);
}
