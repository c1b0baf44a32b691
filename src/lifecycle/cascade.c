/*
 * cascade.c
 *	  Dropping a cube whose definition a statement has dropped, and saying how to get it back.
 *
 * The event trigger comes too late to read the definition, so a hook saves its text.
 */
#include "postgres.h"

#include "catalog/objectaccess.h"
#include "catalog/pg_rewrite.h"
#include "common/string.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"
#include "utils/snapmgr.h"

#include "base/compat.h"
#include "base/dependencies.h"
#include "base/table.h"
#include "catalog/data_names.h"
#include "lifecycle/cascade.h"
#include "lifecycle/describe.h"
#include "lifecycle/lifecycle.h"

typedef struct DroppedDefinition
{
	Oid view;
	char *text;
	MemoryContextCallback on_end;
} DroppedDefinition;

/* Those of this transaction, the latest first. */
static List *dropped;

static object_access_hook_type next_access_hook;

static void
forget_dropped(void *unused)
{
	dropped = NIL;
}

static void
save_text(Oid view)
{
	char *text = describe_definition(view);
	MemoryContext caller = MemoryContextSwitchTo(TopTransactionContext);
	DroppedDefinition *saved = palloc(sizeof(DroppedDefinition));

	*saved = (DroppedDefinition){view, pstrdup(text), {.func = forget_dropped}};
	MemoryContextRegisterResetCallback(TopTransactionContext, &saved->on_end);
	dropped = lcons(saved, dropped);
	MemoryContextSwitchTo(caller);
}

/* A view's rule goes before anything that it depends on. */
static void
watch_drops(ObjectAccessType access, Oid catalog, Oid object, int column, void *argument)
{
	if (next_access_hook != NULL)
		next_access_hook(access, catalog, object, column, argument);
	if (access != OAT_DROP || catalog != RewriteRelationId || !ActiveSnapshotSet())
		return;

	Oid view = rule_relation(object);
	const char *name = get_rel_name(view);

	if (name != NULL && pg_str_endswith(name, "_" DEFINITION_SUFFIX) &&
		own_relid(DATA_SCHEMA, name) == view)
		save_text(view);
}

void
cascade_install(void)
{
	next_access_hook = object_access_hook;
	object_access_hook = watch_drops;
}

static const char *
saved_text(Oid view)
{
	foreach_ptr(DroppedDefinition, saved, dropped)
		if (saved->view == view)
			return saved->text;
	return NULL;
}

void
cascade_to_cubes(void)
{
	for (const Cube *cube; (cube = cube_orphaned()) != NULL;)
	{
		const char *text = saved_text(cube->definition);

		if (cube->is_automatic)
		{
			cube_drop_for_migration(cube);
			continue;
		}
		ereport(WARNING, errmsg("drop cascades to cube \"%s\"", cube->name),
				text != NULL
					? errhint("To create it again: %s",
							  describe_call("cube_create", cube->name, text, cube->options))
					: 0);
		cube_drop(cube, DROP_CASCADE);
	}
}
