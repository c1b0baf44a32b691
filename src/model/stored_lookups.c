/*
 * stored_lookups.c
 *	  Which lookups a cube stores, for its derived dimensions.  SQL calls them its snapshots.
 *
 * A stored lookup has a model of that table alone, with one cuboid: its keys and the columns that
 * derived dimensions read.  It is matched with cells by the bytes of the keys; a lookup that is
 * joined otherwise, or by a key that no cell has, is not stored, and queries join the table itself.
 */
#include "postgres.h"

#include "access/stratnum.h"
#include "catalog/pg_type.h"
#include "optimizer/optimizer.h"
#include "utils/lsyscache.h"
#include "utils/typcache.h"

#include "base/compat.h"
#include "measure/layout.h"
#include "model/stored_lookups.h"
#include "query/expr.h"

static int
key_attribute(const Model *model, const Expr *expression)
{
	for (int i = 0; i < model->column_count; i++)
		if ((i < model->dimension_count || i >= model->attribute_count) &&
			equal(model->attributes[i].expression, expression))
			return i;
	return -1;
}

static bool
is_text(Oid type)
{
	return type == TEXTOID || type == VARCHAROID;
}

static bool
matches_by_bytes(const OpExpr *key)
{
	Codec foreign = codec_for(strip_relabeling(linitial(key->args)));
	Codec primary = codec_for(strip_relabeling(lsecond(key->args)));
	Oid family = lookup_type_cache(primary.type, TYPECACHE_BTREE_OPFAMILY)->btree_opf;

	if (get_op_opfamily_strategy(key->opno, family) != BTEqualStrategyNumber)
		return false;
	if (is_text(foreign.type) && is_text(primary.type))
		return OidIsValid(key->inputcollid) && get_collation_isdeterministic(key->inputcollid);
	if (type_is_integer(foreign.type) && type_is_integer(primary.type))
		return true;
	return foreign.type == primary.type && (primary.bytes_order || type_is_enum(primary.type));
}

static List *
derived_columns(const Model *model, int source)
{
	List *columns = NIL;

	foreach_ptr(Attribute, derived, model->derived)
		if (derived->sources == source_bit(source))
			foreach_node(Var, column, pull_var_clause((Node *) derived->expression, 0))
				if (column->varattno > 0 && key_attribute(model, (Expr *) column) < 0)
					columns = list_append_unique(columns, column);
	return columns;
}

static Model *
lookup_model(const Model *model, int source, const List *expressions)
{
	const Source *lookup = &model->sources[source];
	Model *own = palloc0(sizeof(Model));
	int numbers[MAX_SOURCES + 1] = {0};

	numbers[source + 1] = FACT_SOURCE + 1;
	own->source_count = 1;
	own->sources = palloc(sizeof(Source));
	own->sources[FACT_SOURCE] =
		(Source){.relid = lookup->relid, .alias = lookup->alias, .opaque = lookup->opaque};
	own->filter = renumber_vars(lookup->filter, numbers);
	own->filter_sources = own->filter != NIL ? source_bit(FACT_SOURCE) : 0;
	own->attributes = palloc(list_length(expressions) * sizeof(Attribute));
	foreach_ptr(Expr, expression, expressions)
	{
		own->attributes[own->dimension_count] = (Attribute){
			psprintf("column %d", own->dimension_count + 1), renumber_vars(expression, numbers),
			codec_for(expression), .sources = source_bit(FACT_SOURCE)};
		own->column_count = own->attribute_count = ++own->dimension_count;
	}
	own->layout = layout_create();
	return own;
}

static void
plan_stored_lookup(Model *model, int source)
{
	Source *lookup = &model->sources[source];
	List *columns = derived_columns(model, source);
	List *keys = NIL;
	List *hosts = NIL;

	if (columns == NIL || list_length(lookup->keys) + list_length(columns) > MAX_DIMENSIONS)
		return;
	foreach_node(OpExpr, key, lookup->keys)
	{
		int host = key_attribute(model, strip_relabeling(linitial(key->args)));

		if (host < 0 || !matches_by_bytes(key))
			return;
		hosts = lappend_int(hosts, host);
		keys = lappend(keys, strip_relabeling(lsecond(key->args)));
	}
	lookup->hosts = hosts;
	lookup->first_column = model->column_count;
	lookup->stored = lookup_model(model, source, list_concat(keys, columns));

	model->attributes = repalloc(model->attributes,
								 (model->column_count + list_length(columns)) * sizeof(Attribute));
	foreach_node(Var, column, columns)
		model->attributes[model->column_count++] =
			(Attribute){get_attname(lookup->relid, column->varattno, false), (Expr *) column,
						codec_for((Expr *) column), .sources = source_bit(source)};
}

void
plan_stored_lookups(Model *model)
{
	for (int source = FACT_SOURCE + 1; source < model->source_count; source++)
		plan_stored_lookup(model, source);
}

int
attribute_lookup(const Model *model, int attribute)
{
	return attribute < model->attribute_count
			   ? FACT_SOURCE
			   : pg_leftmost_one_pos32(model->attributes[attribute].sources);
}

void
attribute_needs(const Model *model, int attribute, CuboidId *dimensions, SourceSet *lookups)
{
	int source = attribute_lookup(model, attribute);

	if (source == FACT_SOURCE)
	{
		*dimensions |= dimension_bit(attribute, model->dimension_count);
		return;
	}
	*lookups |= source_bit(source);
	foreach_int(host, model->sources[source].hosts)
		attribute_needs(model, host, dimensions, lookups);
}
