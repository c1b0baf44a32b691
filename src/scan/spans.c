/*
 * spans.c
 *	  How much of each dictionary a stored part uses, from the root of its summaries.
 */
#include "postgres.h"

#include "catalog/data_tables.h"
#include "scan/spans.h"

typedef struct Survey
{
	const StoredPart *part;
	uint32 *spans;
} Survey;

static void
read_root(void *argument, uint32 *const *least, uint32 *const *greatest, int count, bool *wanted)
{
	const Survey *survey = argument;
	const Segment *segment = survey->part->segment;

	for (int dimension = 0; dimension < segment->dimension_count; dimension++)
	{
		if ((survey->part->cuboid->id & dimension_bit(dimension, segment->dimension_count)) == 0)
			continue;

		int key = segment_key_of(segment, survey->part->cuboid->id, dimension);
		uint32 first = PG_UINT32_MAX;
		uint32 last = 0;

		/* A child with a NULL hides its least other code, which its neighbours come close to. */
		for (int i = 0; i < count; i++)
		{
			first = least[key][i] != NULL_CODE ? Min(first, least[key][i]) : first;
			last = Max(last, greatest[key][i]);
		}
		survey->spans[dimension] = first <= last ? last - first + 1 : 0;
	}
	memset(wanted, false, count);
}

uint32 *
code_spans(const Holdings *holdings, const StoredPart *part)
{
	const Cube *cube = holdings->cube;
	Survey survey = {part, palloc0(cube->model->dimension_count * sizeof(uint32))};
	LayerReader *reader =
		layer_open(layer_table_for_reading(cube->store, part->cuboid->layer), holdings->snapshot);
	SegmentReading reading;

	segment_reading_begin(&reading, cube->store, part->segment->id);
	layer_start(reader, &part->cuboid->tree, UNMATCHED_KEY + 1 + cuboid_width(part->cuboid->id),
				&cube->model->layout, read_root, &survey);
	(void) layer_next(reader);
	segment_reading_end(&reading);
	layer_close(reader);
	return survey.spans;
}
