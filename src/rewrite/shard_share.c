/*
 * shard_share.c
 *	  How much of a cube a question's shards hold.
 *
 * Tenants differ in size by orders of magnitude, so the average will not do.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "catalog/pg_class.h"
#include "parser/parse_coerce.h"
#include "utils/lsyscache.h"
#include "utils/selfuncs.h"
#include "utils/syscache.h"
#include "utils/typcache.h"

#include "base/compat.h"
#include "query/comparison.h"
#include "query/expr.h"
#include "rewrite/shard_share.h"

static double
value_share(const Question *question, const Expr *shard, Expr *value, double otherwise)
{
	const Var *column = (const Var *) shard;
	Datum datum;
	bool isnull;

	if (!IsA(shard, Var) || !IsBinaryCoercible(column->vartype, type_of(value)) ||
		!question->evaluate(value, question->argument, &datum, &isnull))
		return otherwise;

	Oid relid = question->cube->model->sources[column->varno - 1].relid;
	VariableStatData statistics = {
		.statsTuple =
			SearchSysCache3(STATRELATTINH, ObjectIdGetDatum(relid), Int16GetDatum(column->varattno),
							BoolGetDatum(get_rel_relkind(relid) == RELKIND_PARTITIONED_TABLE)),
		.vartype = column->vartype};

	if (statistics.statsTuple == NULL)
		return otherwise;

	double share =
		var_eq_const(&statistics, lookup_type_cache(column->vartype, TYPECACHE_EQ_OPR)->eq_opr,
					 column->varcollid, datum, isnull, true, false);

	ReleaseSysCache(statistics.statsTuple);
	return share;
}

double
shard_share(const Question *question, const Holdings *holdings)
{
	const Model *model = question->cube->model;
	int shard = model->options.shard_by;
	double least = 1;

	foreach_ptr(Expr, filter, shard >= 0 ? question->filters : NIL)
	{
		Expr *unused;
		Var *column = filter_equated_column(filter, &unused);
		List *values = NIL;
		List *arrays = NIL;
		double share = 0;

		if (column == NULL || column_of(question->request, column)->kind != SCAN_DIMENSION ||
			column_of(question->request, column)->number != shard ||
			!filter_lists_values(filter, &model->attributes[shard].codec, &values, &arrays))
			continue;

		double average = 1 / Max((double) holdings_dictionary(holdings, shard).code_limit - 1, 1);

		foreach_ptr(Expr, value, values)
			share += value_share(question, model->attributes[shard].expression, value, average);
		foreach_ptr(Expr, array, arrays)
			share += expected_elements(array) * average;
		least = Min(least, Max(share, average / 100));
	}
	return least;
}
