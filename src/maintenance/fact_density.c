/*
 * fact_density.c
 *	  Where the facts lie on the axis, from the partition columns alone.
 */
#include "postgres.h"

#include "executor/spi.h"
#include "utils/builtins.h"
#include "utils/guc.h"
#include "utils/lsyscache.h"
#include "utils/ruleutils.h"

#include "base/compat.h"
#include "base/role.h"
#include "maintenance/cutter.h"
#include "maintenance/fact_density.h"
#include "model/axis_condition.h"
#include "query/expr.h"

#define MAX_DENSITIES 65536
#define FETCH_ROWS 4096

typedef struct DensityList
{
	const CubeOptions *options;
	int count;
	Density *densities;
	int64 least_rows; /* that a density gathers before the next one begins */
} DensityList;

static char *
counting_query(const Model *model, Range range)
{
	List *own = axis_columns(model->options.axis);
	int relation = linitial_node(Var, own)->varno;
	int numbers[MAX_SOURCES + 1] = {0};

	numbers[relation] = 1;

	Oid table = model->sources[relation - 1].relid;
	List *context = deparse_context_for("source", table);
	Expr *condition = renumber_vars(axis_condition(model->options.axis, range), numbers);
	char *columns = deparse_expression(renumber_vars(own, numbers), context, false, false);

	return psprintf(
		"SELECT %s, count(*) FROM %s WHERE %s GROUP BY %s ORDER BY %s", columns,
		quote_qualified_identifier(get_namespace_name(get_rel_namespace(table)),
								   get_rel_name(table)),
		condition != NULL ? deparse_expression((Node *) condition, context, false, false) : "true",
		columns, columns);
}

static void
join_neighbours(DensityList *list)
{
	Density *densities = list->densities;

	list->count /= 2;
	for (int i = 0; i < list->count; i++)
	{
		densities[i] = (Density){{densities[2 * i].range.start, densities[2 * i + 1].range.end},
								 densities[2 * i].rows + densities[2 * i + 1].rows};
		list->least_rows = Max(list->least_rows, densities[i].rows);
	}
}

static void
add_rows(DensityList *list, int64 position, int64 rows)
{
	Density *last = list->count > 0 ? &list->densities[list->count - 1] : NULL;

	if (last != NULL && (position < last->range.end || last->rows < list->least_rows))
	{
		last->rows += rows;
		last->range.end = Max(last->range.end, position + 1);
		return;
	}
	if (list->count == MAX_DENSITIES)
		join_neighbours(list);
	list->densities[list->count++] =
		(Density){{position, grain_around(list->options, position).end}, rows};
}

static void
count_range(DensityList *list, const char *query)
{
	Portal cursor = SPI_cursor_open_with_args(NULL, query, 0, NULL, NULL, NULL, true, 0);

	for (uint64 fetched = FETCH_ROWS; fetched == FETCH_ROWS;)
	{
		SPI_cursor_fetch(cursor, true, FETCH_ROWS);
		fetched = SPI_processed;
		for (uint64 i = 0; i < fetched; i++)
		{
			Datum values[3];
			bool nulls[3];

			heap_deform_tuple(SPI_tuptable->vals[i], SPI_tuptable->tupdesc, values, nulls);

			int64 position = axis_position(list->options->axis, values, nulls);

			if (position != NULL_POSITION)
				add_rows(list, position, DatumGetInt64(values[SPI_tuptable->tupdesc->natts - 1]));
		}
		SPI_freetuptable(SPI_tuptable);
	}
	SPI_cursor_close(cursor);
}

Density *
fact_densities(const Model *model, List *ranges, int *count)
{
	DensityList list = {.options = &model->options,
						.densities = palloc(MAX_DENSITIES * sizeof(Density))};

	int guc_level = NewGUCNestLevel();

	/* Other styles write an abbreviation, such as LMT, that cannot be read back. */
	set_until_restored("DateStyle", "ISO");
	SPI_connect();
	foreach_ptr(Range, range, ranges)
		count_range(&list, counting_query(model, *range));
	SPI_finish();
	AtEOXact_GUC(false, guc_level);
	*count = list.count;
	return list.densities;
}
