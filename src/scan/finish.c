/*
 * finish.c
 *	  What a plan asks of a scan that takes the place of the Agg too.
 */
#include "postgres.h"

#include "utils/lsyscache.h"

#include "query/expr.h"
#include "scan/finish.h"

bool
clause_descends(const SortGroupClause *clause)
{
	bool descends = false;

	(void) get_equality_op_for_ordering_op(clause->sortop, &descends);
	return descends;
}

bool
column_holds_sets(const Model *model, const ScanColumn *column)
{
	return column->kind == SCAN_MEASURE &&
		   ((Measure *) list_nth(model->measures, column->number))->kind == &distinct_measure;
}

List *
finish_to_list(const Finish *finish)
{
	return list_make5(
		finish->keys, finish->combiners, finish->order,
		list_make3(finish->best_by, make_bigint(finish->best_count), make_bigint(finish->groups)),
		list_make2_int(finish->is_hurried, finish->keeps_ties));
}

Finish *
finish_from_list(const List *list)
{
	Finish *finish = palloc(sizeof(Finish));

	*finish = (Finish){.keys = linitial(list),
					   .combiners = lsecond(list),
					   .order = lthird(list),
					   .best_by = linitial(lfourth(list)),
					   .best_count = DatumGetInt64(lsecond_node(Const, lfourth(list))->constvalue),
					   .groups = DatumGetInt64(lthird_node(Const, lfourth(list))->constvalue),
					   .is_hurried = linitial_int(llast(list)),
					   .keeps_ties = lsecond_int(llast(list))};
	return finish;
}
