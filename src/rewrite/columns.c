/*
 * columns.c
 *	  Expressions over absorbed tables, as expressions over the scan's columns.
 */
#include "postgres.h"

#include "access/stratnum.h"
#include "catalog/pg_type.h"
#include "nodes/makefuncs.h"
#include "optimizer/optimizer.h"
#include "rewrite/rewriteManip.h"
#include "utils/lsyscache.h"
#include "utils/typcache.h"

#include "base/compat.h"
#include "model/time_columns.h"
#include "query/expr.h"
#include "query/flatten.h"
#include "query/not_null.h"
#include "rewrite/columns.h"
#include "rewrite/times.h"

typedef struct Translation
{
	Match *match;
	int depth;
	bool failed;
} Translation;

Expr *
scan_column(Match *match, ScanColumn column, const Expr *like)
{
	Assert(list_length(match->columns) == list_length(match->request.columns));

	List *known = match->request.columns;

	for (int i = 0; i < list_length(known); i++)
	{
		const ScanColumn *other = list_nth(known, i);

		if (other->kind == column.kind && other->number == column.number &&
			other->is_token == column.is_token && equal(other->live, column.live))
			return copyObjectImpl(list_nth(match->columns, i));
	}

	const Node *type = (const Node *) like;
	Var *var = makeVar(match->scan, (AttrNumber) (list_length(known) + 1), exprType(type),
					   exprTypmod(type), exprCollation(type), 0);

	match->request.columns =
		lappend(known, memcpy(palloc(sizeof(column)), &column, sizeof(column)));
	match->columns = lappend(match->columns, var);
	return (Expr *) copyObject(var);
}

static char *
column_name(const Model *model, const ScanColumn *column)
{
	if (column->kind == SCAN_DIMENSION)
		return model->attributes[column->number].name;
	if (column->kind == SCAN_TIME)
		return IsA(column->live, Var)
				   ? get_attname(model->sources[((Var *) column->live)->varno - 1].relid,
								 ((Var *) column->live)->varattno, false)
				   : "time";
	if (column->kind == SCAN_MATCHED)
		return psprintf("has_%s", model->sources[column->number].alias);
	return column->kind == SCAN_ROWS ? "rows" : column->kind == SCAN_MEMBER ? "member" : "partial";
}

RangeTblEntry *
scan_entry(const Match *match)
{
	RangeTblEntry *entry = makeNode(RangeTblEntry);
	List *names = NIL;

	foreach_ptr(ScanColumn, column, match->request.columns)
		names = lappend(names, makeString(pstrdup(column_name(match->model, column))));
	foreach_node(Var, var, match->columns)
	{
		entry->coltypes = lappend_oid(entry->coltypes, var->vartype);
		entry->coltypmods = lappend_int(entry->coltypmods, var->vartypmod);
		entry->colcollations = lappend_oid(entry->colcollations, var->varcollid);
	}
	entry->rtekind = RTE_NAMEDTUPLESTORE;
	entry->eref = makeAlias("cells", names);
	entry->inFromCl = true;
	return entry;
}

bool
can_be_stored(const Match *match, const Expr *expression)
{
	return !match->is_nullable || goes_null((Node *) unconstify(Expr *, expression));
}

/* The expression is in the model's terms.  Returns the number of its attribute, or -1. */
static int
find_dimension(const Model *model, const Expr *expression)
{
	for (int i = 0; i < model->column_count; i++)
	{
		const Attribute *dimension = &model->attributes[i];
		bool is_only_counted = i >= model->dimension_count && i < model->attribute_count;

		if (!is_only_counted && dimension->sources != 0 && equal(dimension->expression, expression))
			return i;
	}
	return -1;
}

static Expr *
dimension_column(Match *match, const Expr *expression)
{
	int number = can_be_stored(match, expression) ? find_dimension(match->model, expression) : -1;

	if (number < 0)
		return NULL;

	Expr *live = match->model->attributes[number].expression;

	return scan_column(match, (ScanColumn){.kind = SCAN_DIMENSION, .number = number, .live = live},
					   expression);
}

/* Sets of values can be spread into rows for one column only, and then no count is left. */
static Expr *
member_column(Match *match, const Expr *expression)
{
	const Measure *measure = model_measure(match->model, &distinct_measure, expression, InvalidOid);
	int number = measure_number(match->model, measure);

	foreach_ptr(ScanColumn, column, match->request.columns)
		if (column->kind == SCAN_MEMBER && column->number != number)
			return NULL;
	return measure != NULL && can_be_stored(match, expression) &&
				   expression_sources((const Node *) expression) != 0
			   ? scan_column(
					 match,
					 (ScanColumn){.kind = SCAN_MEMBER, .number = number, .live = measure->input},
					 expression)
			   : NULL;
}

/* A key such as coalesce(code, '') is not null without a row, so it could not tell. */
Expr *
matched_column(Match *match, int source)
{
	Assert((match->request.sources & source_bit(source)) != 0);

	Expr *no = (Expr *) makeBoolConst(false, false);

	if (source == FACT_SOURCE && !match->is_nullable)
		return (Expr *) makeBoolConst(true, false);

	Expr *live = source_has_row(source);
	Expr *column = scan_column(
		match, (ScanColumn){.kind = SCAN_MATCHED, .number = source, .live = live}, live);

	return match->is_nullable ? make_coalesce(list_make2(column, no)) : column;
}

/* The other side of a key as a value of this side's type, if equal values are the same. */
static Expr *
as_partner(const OpExpr *key, const Var *wanted, Expr *other)
{
	Codec mine = codec_for((const Expr *) wanted);
	Codec theirs = codec_for(other);
	bool both_text = (mine.type == TEXTOID || mine.type == VARCHAROID) &&
					 (theirs.type == TEXTOID || theirs.type == VARCHAROID);
	Oid family = lookup_type_cache(mine.type, TYPECACHE_BTREE_OPFAMILY)->btree_opf;

	if (get_op_opfamily_strategy(key->opno, family) != BTEqualStrategyNumber ||
		(OidIsValid(key->inputcollid) && !get_collation_isdeterministic(key->inputcollid)))
		return NULL;
	if (type_is_integer(mine.type) && type_is_integer(theirs.type))
		other = make_cast(other, mine.type);
	else if (!both_text &&
			 !(mine.type == theirs.type && mine.bytes_equal && theirs.bytes_equal &&
			   (mine.bytes_order || (wanted->vartype == type_of(other) &&
									 wanted->vartypmod == exprTypmod((Node *) other)))))
		return NULL;
	return (Expr *) applyRelabelType((Node *) other, wanted->vartype, wanted->vartypmod,
									 wanted->varcollid, COERCE_IMPLICIT_CAST, -1, false);
}

/* Where a lookup has matched, either side of its key tells the other. */
static Expr *
partner_column(Match *match, const Var *var)
{
	for (int lookup = 1; lookup < match->model->source_count; lookup++)
	{
		bool inner = (match->request.inner & source_bit(lookup)) != 0;

		if ((match->request.sources & source_bit(lookup)) == 0)
			continue;
		foreach_node(OpExpr, key, match->model->sources[lookup].keys)
		{
			Expr *foreign = strip_relabeling(linitial(key->args));
			Expr *primary = strip_relabeling(lsecond(key->args));
			Expr *other = equal(var, primary)			 ? dimension_column(match, foreign)
						  : equal(var, foreign) && inner ? dimension_column(match, primary)
														 : NULL;
			Expr *partner = other != NULL ? as_partner(key, var, other) : NULL;

			/* A cast to a narrower integer could fail on a row that found no match. */
			if (partner != NULL && inner && get_typlen(var->vartype) >= get_typlen(type_of(other)))
				return partner;
			if (partner != NULL)
				return make_if(matched_column(match, lookup), partner, NULL);
		}
	}
	return NULL;
}

static bool
is_key(const Source *source, const Var *var)
{
	foreach_node(OpExpr, key, source->keys)
		if (equal(var, strip_relabeling(lsecond(key->args))))
			return true;
	return false;
}

/* A lookup's key, or a NOT NULL column, is null exactly where its table gave no row. */
static Expr *
null_test_column(Match *match, const NullTest *test)
{
	const Var *var = (const Var *) strip_relabeling(test->arg);

	if (test->argisrow || !IsA(var, Var))
		return NULL;

	const Source *source = &match->model->sources[var->varno - 1];

	if (!is_key(source, var) && (source->opaque || !is_never_null(source->relid, var->varattno)))
		return NULL;

	Expr *is_set = matched_column(match, var->varno - 1);

	return test->nulltesttype == IS_NOT_NULL ? is_set : make_notclause(is_set);
}

static bool
reads_only_dimensions(const Model *model, const Expr *expression)
{
	foreach_ptr(Expr, column, pull_var_clause((Node *) unconstify(Expr *, expression), 0))
		if (find_dimension(model, column) < 0)
			return false;
	return true;
}

/* Where plain dimensions give the time itself, they serve every use of it. */
static Expr *
time_column(Match *match, const Expr *expression)
{
	Expr *mapped = match->model->times != NIL ? in_model_terms(match, expression) : NULL;

	for (int i = 0; mapped != NULL && i < list_length(match->model->times); i++)
	{
		Expr *time = ((TimeColumn *) list_nth(match->model->times, i))->expression;

		if (equal(time, mapped) && can_be_stored(match, time) &&
			!reads_only_dimensions(match->model, time))
			return scan_column(match, (ScanColumn){.kind = SCAN_TIME, .number = i, .live = time},
							   time);
	}
	return NULL;
}

static bool
may_be_stored(const Model *model, const Node *node)
{
	if (IsA(node, NullTest))
		return true;
	foreach_ptr(TimeColumn, time, model->times)
		if (nodeTag(time->expression) == nodeTag(node))
			return true;
	for (int i = 0; i < model->column_count; i++)
		if (nodeTag(model->attributes[i].expression) == nodeTag(node))
			return true;
	return false;
}

static Expr *
exact_column(Match *match, const Expr *expression)
{
	Expr *mapped = in_model_terms(match, expression);
	Expr *column = mapped != NULL ? dimension_column(match, mapped) : NULL;

	if (mapped == NULL || column != NULL)
		return column;
	if (IsA(mapped, Var))
		column = partner_column(match, (Var *) mapped);
	else if (IsA(mapped, NullTest))
		column = null_test_column(match, (NullTest *) mapped);
	return column == NULL && match->request.by_members ? member_column(match, mapped) : column;
}

/* What a subquery makes of a time cannot be told to the scan. */
static Expr *
stored_column(const Translation *translation, const Expr *expression)
{
	Expr *column = exact_column(translation->match, expression);

	return column == NULL && translation->depth == 0 ? time_column(translation->match, expression)
													 : column;
}

static Node *
translate_var(Var *var, Translation *translation)
{
	Match *match = translation->match;
	Var *own = copyObject(var);

	if ((int) var->varlevelsup != translation->depth || match->numbers[var->varno] == 0)
		return (Node *) own;
	own->varlevelsup = 0;

	Node *column = (Node *) stored_column(translation, (Expr *) own);

	if (column == NULL)
	{
		if (!translation->failed)
			decline(match, MISS_COLUMN, own);
		translation->failed = true;
		return (Node *) own;
	}
	if (translation->depth > 0)
		IncrementVarSublevelsUp(column, translation->depth, 0);
	return column;
}

static Node *
translate_node(Node *node, Translation *translation)
{
	if (node == NULL)
		return NULL;
	if (IsA(node, Var))
		return translate_var((Var *) node, translation);
	if (IsA(node, Query))
	{
		translation->depth++;
		node = (Node *) query_tree_mutator((Query *) node, translate_node, translation, 0);
		translation->depth--;
		return node;
	}

	Expr *column = translation->depth == 0 && may_be_stored(translation->match->model, node)
					   ? stored_column(translation, (Expr *) node)
					   : NULL;

	if (column != NULL)
		return (Node *) column;

	return expression_tree_mutator(node, translate_node, translation);
}

Expr *
over_scan(Match *match, const Expr *expression)
{
	Translation translation = {.match = match};
	Node *result = translate_node((Node *) unconstify(Expr *, expression), &translation);

	return translation.failed || !times_suffice(match, result) ? NULL : (Expr *) result;
}
