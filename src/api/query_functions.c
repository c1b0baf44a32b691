/*
 * query_functions.c
 *	  cube_explain(), and the function behind each cube's view of its cells.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "executor/executor.h"
#include "executor/tstoreReceiver.h"
#include "funcapi.h"
#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "parser/parse_oper.h"
#include "tcop/tcopprot.h"
#include "utils/acl.h"
#include "utils/array.h"
#include "utils/builtins.h"
#include "utils/snapmgr.h"

#include "api/values.h"
#include "base/compat.h"
#include "query/elements.h"
#include "query/expr.h"
#include "rewrite/planning.h"
#include "scan/live_query.h"

PG_FUNCTION_INFO_V1(cuboid_cube_explain);
PG_FUNCTION_INFO_V1(cuboid_cells);

/* Errors point into the query, and not into the statement that passed it. */
static void
point_into_query(void *text)
{
	int position = geterrposition();

	if (position <= 0)
		return;
	errposition(0);
	internalerrposition(position);
	internalerrquery(text);
}

/* Its parameters, such as $1, stay unknown. */
static Query *
analyze_query(char *text)
{
	ErrorContextCallback callback = {error_context_stack, point_into_query, text};
	Oid *types = NULL;
	int type_count = 0;

	error_context_stack = &callback;

	List *statements = pg_parse_query(text);
	List *queries = list_length(statements) == 1
						? pg_analyze_and_rewrite_varparams(linitial(statements), text, &types,
														   &type_count, NULL)
						: NIL;

	error_context_stack = callback.previous;
	if (list_length(queries) != 1 || linitial_node(Query, queries)->commandType == CMD_UTILITY)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("cube_explain() takes exactly one query"),
				errhint("Pass the text of a SELECT, without EXPLAIN."));
	return linitial(queries);
}

PGDLLEXPORT Datum
cuboid_cube_explain(PG_FUNCTION_ARGS)
{
	char *sql = text_to_cstring(PG_GETARG_TEXT_PP(0));
	List *verdicts;
	PlannedStmt *plan = plan_with_verdicts(analyze_query(sql), sql, &verdicts);

	check_permissions(plan);
	InitMaterializedSRF(fcinfo, 0);
	foreach_ptr(Verdict, verdict, verdicts)
	{
		bool used = verdict->miss.kind == MISS_NONE;
		const char *reason = NULL;
		const char *hint = NULL;

		if (!used)
			miss_describe(&verdict->miss, verdict->cube, &reason, &hint);
		emit_row(
			fcinfo,
			(Datum[]){CStringGetTextDatum(verdict->cube->name), BoolGetDatum(used),
					  UInt64GetDatum(verdict->cuboid), used ? 0 : CStringGetTextDatum(reason),
					  hint == NULL ? 0 : CStringGetTextDatum(hint),
					  used ? cuboid_dimension_array(verdict->cube->model, verdict->cuboid) : 0},
			(bool[]){false, false, !used, used, hint == NULL, !used});
	}
	return (Datum) 0;
}

static TargetEntry *
add_target(Query *query, const Expr *expression)
{
	query->targetList =
		lappend(query->targetList,
				makeTargetEntry(copyObjectImpl(expression),
								(AttrNumber) (list_length(query->targetList) + 1), NULL, false));
	return llast(query->targetList);
}

static void
group_by(Query *query, TargetEntry *target)
{
	SortGroupClause *clause = makeNode(SortGroupClause);

	clause->tleSortGroupRef = target->ressortgroupref = target->resno;
	get_sort_group_operators(type_of(target->expr), false, true, false, &clause->sortop,
							 &clause->eqop, NULL, &clause->hashable);
	query->groupClause = lappend(query->groupClause, clause);
}

/* An expression around aggregates sees NULL for these dimensions too. */
static Node *
without_dimensions(Node *node, List *absent)
{
	if (node == NULL || IsA(node, Aggref) || IsA(node, Const))
		return node;
	if (list_member(absent, node))
		return (Node *) make_null_like((Expr *) node);
	return expression_tree_mutator(node, without_dimensions, absent);
}

/* The definition, grouped by the dimensions of one cuboid, with NULL for the others. */
static Query *
cuboid_query(const Model *model, CuboidId cuboid)
{
	SourceSet all = 0;
	SourceSet inner = 0;
	List *absent = NIL;
	JoinList join;

	for (int source = 0; source < model->source_count; source++)
	{
		all |= source_bit(source);
		inner |= model->sources[source].inner ? source_bit(source) : 0;
	}

	Query *query = sources_query(model, all, inner, &join);

	for (int i = 0; i < model->dimension_count; i++)
	{
		const Expr *dimension = attribute_shown(&model->attributes[i]);

		if (cuboid & dimension_bit(i, model->dimension_count))
			group_by(query, add_target(query, dimension));
		else
		{
			add_target(query, make_null_like(dimension));
			absent = lappend(absent, unconstify(Expr *, dimension));
		}
	}
	foreach_node(TargetEntry, aggregate, model->aggregates)
		add_target(query, (Expr *) without_dimensions((Node *) aggregate->expr, absent));
	query->hasAggs = model->aggregates != NIL || query->groupClause == NIL;
	join.where = model->filter;
	elements_join(query, &join, model->elements);
	join_list_install(&join, query);
	return query;
}

static void
check_columns(const Cube *cube, const Query *query, TupleDesc wanted)
{
	bool same = wanted->natts == list_length(query->targetList);

	foreach_node(TargetEntry, target, query->targetList)
		same = same && TupleDescAttr(wanted, target->resno - 1)->atttypid == type_of(target->expr);
	if (!same)
		ereport(ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
				errmsg("the columns asked for are not those of cube \"%s\"", cube->name),
				errhint("Read the cube's view of its cells, in schema cuboid_data. After its "
						"definition has been replaced, call cube_build() first."));
}

PGDLLEXPORT Datum
cuboid_cells(PG_FUNCTION_ARGS)
{
	ReturnSetInfo *result = (ReturnSetInfo *) fcinfo->resultinfo;
	const Cube *cube = cube_by_id(PG_GETARG_INT64(0));

	InitMaterializedSRF(fcinfo, MAT_SRF_USE_EXPECTED_DESC);
	if (cube == NULL)
		return (Datum) 0;
	if (!has_privs_of_role(GetUserId(), cube->owner))
		ereport(ERROR, errcode(ERRCODE_INSUFFICIENT_PRIVILEGE),
				errmsg("must be owner of cube \"%s\" to read its cells", cube->name),
				errhint("Query its tables instead."));

	const Model *model = cube_require_model(cube);
	CuboidId cuboid = PG_GETARG_INT64(1) & base_cuboid(model->dimension_count);
	Query *query = cuboid_query(model, cuboid);

	check_columns(cube, query, result->setDesc);

	PlannedStmt *plan = plan_on_cuboid(query, cube, cuboid);
	DestReceiver *receiver = CreateDestReceiver(DestTuplestore);

	forget_permissions(plan);
	SetTuplestoreDestReceiverParams(receiver, result->setResult,
									result->econtext->ecxt_per_query_memory, false, NULL, NULL);

	QueryDesc *running =
		CreateQueryDesc(plan, "cuboid.cells()", GetActiveSnapshot(), NULL, receiver, NULL, NULL, 0);

	ExecutorStart(running, 0);
	run_executor(running);
	ExecutorFinish(running);
	ExecutorEnd(running);
	FreeQueryDesc(running);
	return (Datum) 0;
}
