/*
 * survey.c
 *	  Where the facts lie on the axis, from the partition columns alone.
 */
#include "postgres.h"

#include "executor/spi.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/ruleutils.h"

#include "base/compat.h"
#include "build/cutter.h"
#include "build/ranges.h"
#include "build/survey.h"

#define MAX_DENSITIES 65536
#define FETCH_ROWS 4096

typedef struct Survey
{
	const CubeOptions *options;
	int count;
	Density *densities;
	int64 least_rows; /* that a density gathers before the next one begins */
} Survey;

static char *
survey_query(const Model *model, Range range)
{
	Oid fact = model->sources[FACT_SOURCE].relid;
	List *context = deparse_context_for("fact", fact);
	Expr *condition = axis_condition(model->options.axis, range);
	char *columns =
		deparse_expression((Node *) axis_columns(model->options.axis), context, false, false);

	return psprintf(
		"SELECT %s, count(*) FROM %s WHERE %s GROUP BY %s ORDER BY %s", columns,
		quote_qualified_identifier(get_namespace_name(get_rel_namespace(fact)), get_rel_name(fact)),
		condition != NULL ? deparse_expression((Node *) condition, context, false, false) : "true",
		columns, columns);
}

static void
join_neighbours(Survey *survey)
{
	Density *densities = survey->densities;

	survey->count /= 2;
	for (int i = 0; i < survey->count; i++)
	{
		densities[i] = (Density){{densities[2 * i].range.start, densities[2 * i + 1].range.end},
								 densities[2 * i].rows + densities[2 * i + 1].rows};
		survey->least_rows = Max(survey->least_rows, densities[i].rows);
	}
}

static void
survey_add(Survey *survey, int64 position, int64 rows)
{
	Density *last = survey->count > 0 ? &survey->densities[survey->count - 1] : NULL;

	if (last != NULL && (position < last->range.end || last->rows < survey->least_rows))
	{
		last->rows += rows;
		last->range.end = Max(last->range.end, position + 1);
		return;
	}
	if (survey->count == MAX_DENSITIES)
		join_neighbours(survey);
	survey->densities[survey->count++] =
		(Density){{position, grain_around(survey->options, position).end}, rows};
}

static void
survey_range(Survey *survey, const char *query)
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

			int64 position = axis_position(survey->options->axis, values, nulls);

			if (position != NULL_POSITION)
				survey_add(survey, position,
						   DatumGetInt64(values[SPI_tuptable->tupdesc->natts - 1]));
		}
		SPI_freetuptable(SPI_tuptable);
	}
	SPI_cursor_close(cursor);
}

Density *
survey_densities(const Model *model, List *ranges, int *count)
{
	Survey survey = {.options = &model->options,
					 .densities = palloc(MAX_DENSITIES * sizeof(Density))};

	SPI_connect();
	foreach_ptr(Range, range, ranges)
		survey_range(&survey, survey_query(model, *range));
	SPI_finish();
	*count = survey.count;
	return survey.densities;
}
