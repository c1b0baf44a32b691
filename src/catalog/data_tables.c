/*
 * data_tables.c
 *	  The tables in cuboid_data, and the view that decodes them.
 */
#include "postgres.h"

#include "access/relation.h"
#include "access/xact.h"
#include "catalog/pg_class.h"
#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "utils/acl.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/ruleutils.h"
#include "utils/syscache.h"
#include "commands/comment.h"
#include "catalog/dependency.h"

#include "base/compat.h"
#include "base/names.h"
#include "base/role.h"
#include "base/table.h"
#include "catalog/data_tables.h"
#include "dictionary/rows.h"
#include "storage/layer.h"
#include "catalog/disposal.h"
#include "base/version.h"

/* The view of the cells begins with "cuboid" and "layer". */
#define PLACE_COLUMNS 2

/* A block that fits a page stays in its row. */
#define LARGEST_ROW 8160

static char *
sql_name(const char *name)
{
	return quote_qualified_identifier(DATA_SCHEMA, name);
}

static bool
exists(const char *name)
{
	return OidIsValid(own_relid(DATA_SCHEMA, name));
}

static List *
grantees_of(Oid relid)
{
	HeapTuple row = SearchSysCache1(RELOID, ObjectIdGetDatum(relid));
	bool isnull = true;
	Datum acl = row ? SysCacheGetAttr(RELOID, row, Anum_pg_class_relacl, &isnull) : 0;
	List *grantees = NIL;
	Oid *roles = NULL;
	int count = isnull ? 0 : aclmembers(DatumGetAclP(acl), &roles);

	for (int i = 0; i < count; i++)
		grantees = lappend_oid(grantees, roles[i]);
	if (row != NULL)
		ReleaseSysCache(row);
	return grantees;
}

static const char *
sql_role(Oid role)
{
	return quote_identifier(GetUserNameFromId(role, false));
}

/* Takes back what default privileges gave, and what a former owner had. */
static void
grant_to_owner_alone(const Cube *cube, const char *name)
{
	Oid relid = own_relid(DATA_SCHEMA, name);

	run_as_extension("REVOKE ALL ON %s FROM PUBLIC", sql_name(name));
	foreach_oid(role, grantees_of(relid))
		if (role != relation_owner(relid))
			run_as_extension("REVOKE ALL ON %s FROM %s CASCADE", sql_name(name), sql_role(role));
	run_as_extension("GRANT SELECT ON %s TO %s", sql_name(name), sql_role(cube->owner));
}

static void
create_table(const Cube *cube, const char *name, const char *columns, const char *storage)
{
	if (exists(name))
		return;
	run_as_extension("CREATE TABLE %s (%s) USING heap WITH (toast_tuple_target = %d)",
					 sql_name(name), columns, LARGEST_ROW);
	run_as_extension("ALTER TABLE %s %s", sql_name(name), storage);
	grant_to_owner_alone(cube, name);
}

Relation
layer_table_for_reading(const Store *store, int layer)
{
	return own_table_open(DATA_SCHEMA, layer_table_name(store->cube->name, store->lookup, layer),
						  AccessShareLock);
}

Relation
layer_table_for_build(const Store *store, int layer)
{
	char *name = layer_table_name(store->cube->name, store->lookup, layer);

	create_table(store->cube, name, LAYER_TABLE_COLUMNS,
				 "ALTER payload SET STORAGE PLAIN, ALTER states SET STORAGE EXTERNAL");
	return own_table_open(DATA_SCHEMA, name, RowExclusiveLock);
}

/* The columns are TargetEntries, here and below. */
static char *
sql_columns(List *columns, List *taken_names)
{
	/* Names must be qualified for the search path that they are read under. */
	RoleSwitch previous = role_become(extension_owner());
	StringInfoData sql;

	initStringInfo(&sql);
	foreach_node(TargetEntry, column, columns)
	{
		const Node *value = (const Node *) column->expr;

		appendStringInfo(
			&sql, "%s%s %s", sql.len > 0 ? ", " : "",
			quote_identifier(name_claim(column->resname, &taken_names)),
			format_type_extended(exprType(value), exprTypmod(value),
								 FORMAT_TYPE_TYPEMOD_GIVEN | FORMAT_TYPE_FORCE_QUALIFY));
		if (exprCollation(value) != get_typcollation(exprType(value)) &&
			OidIsValid(exprCollation(value)))
			appendStringInfo(&sql, " COLLATE %s", generate_collation_name(exprCollation(value)));
	}
	role_restore(previous);
	return sql.data;
}

Relation
flat_table_replace(const Cube *cube, List *columns)
{
	char *name = data_relation_name(cube->name, "flat");

	run_as_extension("DROP TABLE IF EXISTS %s", sql_name(name));
	run_as_extension("CREATE TABLE %s (%s) USING heap", sql_name(name), sql_columns(columns, NIL));
	grant_to_owner_alone(cube, name);
	return own_table_open(DATA_SCHEMA, name, RowExclusiveLock);
}

static List *
cell_columns(const Model *model)
{
	List *columns = NIL;

	for (int i = 0; i < model->dimension_count; i++)
		columns = lappend(columns, makeTargetEntry(attribute_shown(&model->attributes[i]), 0,
												   model->attributes[i].name, false));
	return list_concat(columns, model->aggregates);
}

typedef enum ViewFit
{
	VIEW_FITS,	   /* whatever its names, which outlast those of the sources' columns */
	VIEW_IS_SHORT, /* it only lacks columns at the end */
	VIEW_DIFFERS
} ViewFit;

static ViewFit
cells_view_fit(Oid relid, List *columns)
{
	Relation view = relation_open(relid, AccessShareLock);
	int count = RelationGetNumberOfAttributes(view) - PLACE_COLUMNS;
	bool same_types = count <= list_length(columns);
	bool same_names = true;

	for (int i = 0; same_types && i < count; i++)
	{
		Form_pg_attribute present = TupleDescAttr(RelationGetDescr(view), PLACE_COLUMNS + i);
		const TargetEntry *wanted = list_nth(columns, i);
		const Node *value = (const Node *) wanted->expr;

		same_names &= strcmp(NameStr(present->attname), wanted->resname) == 0;
		same_types = present->atttypid == exprType(value) &&
					 present->atttypmod == exprTypmod(value) &&
					 present->attcollation == exprCollation(value);
	}
	relation_close(view, AccessShareLock);
	if (same_types && count == list_length(columns))
		return VIEW_FITS;
	return same_types && same_names ? VIEW_IS_SHORT : VIEW_DIFFERS;
}

/*
 * The model's columns change when its definition is replaced.  The view finds its cube by the
 * definition, so that it depends on that and is dropped before it.
 */
static void
prepare_cells_view(const Cube *cube)
{
	char *name = data_relation_name(cube->name, CELLS_SUFFIX);
	List *columns = cell_columns(cube_require_model(cube));

	if (exists(name))
	{
		ViewFit fit = cells_view_fit(own_relid(DATA_SCHEMA, name), columns);

		if (fit == VIEW_FITS)
			return;
		if (fit == VIEW_DIFFERS)
			cells_view_drop(cube);
	}
	run_as_extension("CREATE OR REPLACE VIEW %s AS SELECT stored.cuboid, stored.layer, cell.* "
					 "FROM cuboid.cube_id('%u'::regclass) AS id, cuboid.cuboids_of(id) AS stored, "
					 "cuboid.cells(id, stored.cuboid) AS cell (%s)",
					 sql_name(name), cube->definition,
					 sql_columns(columns, list_make2("cuboid", "layer")));
	grant_to_owner_alone(cube, name);
}

/* Those that exist, without the definition. */
static List *
relation_names(const char *cube)
{
	List *names =
		list_make3(data_relation_name(cube, CELLS_SUFFIX), data_relation_name(cube, "dictionary"),
				   data_relation_name(cube, "flat"));
	List *existing = NIL;

	for (int layer = 0; layer <= MAX_DIMENSIONS; layer++)
		names = lappend(names, layer_table_name(cube, FACT_SOURCE, layer));
	for (int source = FACT_SOURCE + 1; source < MAX_SOURCES; source++)
		names = lappend(lappend(names, layer_table_name(cube, source, 0)),
						dictionary_table_name(cube, source));
	foreach_ptr(char, name, names)
		if (exists(name))
			existing = lappend(existing, name);
	return existing;
}

void
cells_view_label(const Listing *listing)
{
	Oid view = own_relid(DATA_SCHEMA, data_relation_name(listing->name, CELLS_SUFFIX));

	if (!OidIsValid(view) || !sql_is_current())
		return;

	const char *present = GetComment(view, RelationRelationId, 0);
	const char *label = listing_to_text(listing);

	if (present != NULL && strcmp(present, label) == 0)
		return;
	CreateComments(view, RelationRelationId, 0, label);
	CommandCounterIncrement();
}

void
data_tables_prepare(const Cube *cube)
{
	Listing listing = cube_listing(cube);

	foreach_ptr(Store, store, cube_stores(cube))
		create_table(cube, store->dictionary_table, DICTIONARY_TABLE_COLUMNS,
					 "ALTER trie SET STORAGE EXTERNAL");
	prepare_cells_view(cube);
	cells_view_label(&listing);
	foreach_ptr(char, name, relation_names(cube->name))
		if (!list_member_oid(grantees_of(own_relid(DATA_SCHEMA, name)), cube->owner))
			grant_to_owner_alone(cube, name);
}

/* Of those that exist. */
static List *
relids_of(List *names)
{
	List *relids = NIL;

	foreach_ptr(char, name, names)
		if (exists(name))
			relids = lappend_oid(relids, own_relid(DATA_SCHEMA, name));
	return relids;
}

bool
lookup_tables_drop(const char *cube, int source)
{
	if (!exists(dictionary_table_name(cube, source)))
		return false;
	relations_dispose(cube, relids_of(list_make2(dictionary_table_name(cube, source),
												 layer_table_name(cube, source, 0))));
	return true;
}

void
cells_view_drop(const Cube *cube)
{
	relations_dispose(cube->name,
					  relids_of(list_make1(data_relation_name(cube->name, CELLS_SUFFIX))));
}

void
cube_views_drop(const Cube *cube)
{
	relations_dispose(
		cube->name, lappend_oid(relids_of(list_make1(data_relation_name(cube->name, CELLS_SUFFIX))),
								cube->definition));
}

List *
data_relids(const char *cube, Oid definition)
{
	List *relids = relids_of(relation_names(cube));

	return get_rel_name(definition) != NULL ? lappend_oid(relids, definition) : relids;
}

void
data_tables_rename(const char *from, const char *to)
{
	foreach_ptr(char, name,
				lappend(relation_names(from), data_relation_name(from, DEFINITION_SUFFIX)))
		relation_rename(own_relid(DATA_SCHEMA, name), psprintf("%s%s", to, name + strlen(from)));
}

void
data_tables_drop(const char *cube, Oid definition, DropBehavior behavior)
{
	List *relids = data_relids(cube, definition);

	/* What a user has built on the tables goes under the server's own locks. */
	foreach_oid(relid, behavior == DROP_CASCADE ? relids : NIL)
		if (get_rel_name(relid) != NULL && relation_is_used(relid, relids))
			performDeletion(&(ObjectAddress){RelationRelationId, relid, 0}, DROP_CASCADE, 0);
	CommandCounterIncrement();
	relations_dispose(cube, data_relids(cube, definition));
}
