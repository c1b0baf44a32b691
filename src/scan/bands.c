/*
 * bands.c
 *	  Dividing one key's codes in ranges, so that the groups of each fit in memory.
 */
#include "postgres.h"

#include <math.h>

#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "utils/pg_locale.h"

#include "base/compat.h"
#include "scan/bands.h"

/* So much stays in the processor's cache, and is used again without a page fault. */
#define CACHED_BYTES (1024 * 1024)

/* A hurried reader's first band has about so many, if there are far more. */
#define FIRST_GROUPS 128
#define MAX_GROWTH 8

/* About what a group takes, in arrays that double. */
#define GROUP_BYTES 32
#define COLUMN_BYTES 24
#define MEMBER_BYTES 16

static bool
codes_follow_values(Dictionary dictionary)
{
	const Codec *codec = &dictionary.codec;
	int count = 0;

	if (!codec->bytes_order || (OidIsValid(codec->collation) && !collation_is_c(codec->collation)))
		return false;

	const Piece *pieces =
		dictionary.code_limit > NULL_CODE + 1 ? dictionary_pieces(&dictionary, &count) : NULL;

	for (int i = 1; i < count; i++)
		if (bytes_compare(pieces[i - 1].high, pieces[i].low) >= 0)
			return false;
	return true;
}

/* At most how many times the cells run through the attribute's codes. */
static double
runs_of(const StoredPart *part, int attribute)
{
	const Segment *segment = part->segment;
	double runs = 1;

	for (int i = 0; i < segment->dimension_count; i++)
	{
		int dimension = (int) segment->key_order[i];

		if (dimension == attribute)
			return runs;
		if (part->cuboid->id & dimension_bit(dimension, segment->dimension_count))
			runs *= Max((double) segment->code_limits[dimension] - 1, 1);
	}
	return INFINITY;
}

static Bands
bands_of_key(const Coverage *coverage, const ScanRequest *request, const Finish *finish, int key)
{
	const ScanColumn *column =
		list_nth(request->columns, clause_position(list_nth(finish->keys, key)));
	const StoredPart *part = coverage_main_part(coverage);
	uint32 limit = holdings_dictionary(coverage->holdings, column->number).code_limit;

	return (Bands){key,
				   column->number,
				   limit,
				   .least_share =
					   Min(runs_of(part, column->number) / (double) part->cuboid->tree.leaves, 1),
				   .has_null = true,
				   .first = NULL_CODE + 1,
				   .end = limit};
}

/* Of the keys with enough codes for so many bands, the one that skips the most. */
static bool
is_better(const Bands *a, const Bands *b, double count)
{
	if (a->limit < 2 * count || b->limit < 2 * count || a->least_share == b->least_share)
		return a->limit > b->limit;
	return a->least_share < b->least_share;
}

static Bands
choose_key(const Coverage *coverage, const ScanRequest *request, const Finish *finish, double count)
{
	const SortGroupClause *order = finish->order != NIL ? linitial(finish->order) : NULL;
	Bands best = {0};

	for (int key = 0; key < list_length(finish->keys); key++)
	{
		Bands bands = bands_of_key(coverage, request, finish, key);

		if (count > 1 && order != NULL &&
			clause_position(order) == clause_position(list_nth(finish->keys, key)) &&
			codes_follow_values(holdings_dictionary(coverage->holdings, bands.attribute)))
		{
			bands.follow_order = true;
			bands.descend = clause_descends(order);
			bands.null_is_last = !order->nulls_first;
			return bands;
		}
		if (key == 0 || is_better(&bands, &best, count))
			best = bands;
	}
	return best;
}

/* At most: it knows neither the filters nor how often values repeat. */
static double
bytes_of_sets(const Coverage *coverage, const ScanRequest *request, double groups)
{
	const Model *model = coverage->holdings->cube->model;
	double bytes = 0;

	foreach_ptr(ScanColumn, column, request->columns)
	{
		if (!column_holds_sets(model, column))
			continue;

		const Measure *measure = list_nth(model->measures, column->number);
		double codes = holdings_dictionary(coverage->holdings, measure->attribute).code_limit;

		bytes += Min(groups * codes / BITS_PER_BYTE, coverage->stored_rows * MEMBER_BYTES);
	}
	return bytes;
}

Bands
bands_create(const Coverage *coverage, const ScanRequest *request, const Finish *finish)
{
	double groups = Min((double) finish->groups, coverage->cells);
	double bytes = groups * (GROUP_BYTES + COLUMN_BYTES * list_length(request->columns));
	double needed = bytes / (double) get_hash_memory_limit();
	double cached = (bytes + bytes_of_sets(coverage, request, groups)) / CACHED_BYTES;
	double hurried =
		finish->is_hurried && groups > MAX_GROWTH * FIRST_GROUPS ? groups / FIRST_GROUPS : 1;
	Bands bands =
		choose_key(coverage, request, finish, Max(Max(needed, cached), Min(hurried, MAX_GROWTH)));

	/* Bands that only the cache wants must not read many blocks twice. */
	bands.widest = bands.limit / Max(Min(cached, 0.25 / bands.least_share), 1);
	bands.width = Min(bands.widest, bands.limit / Max(needed, 1));
	if (finish->order == NIL || bands.follow_order)
		bands.width = Min(bands.width, bands.limit / hurried);
	return bands;
}

bool
band_is_whole(const Bands *bands)
{
	return bands->has_null && bands->end - bands->first == bands->limit - 1 &&
		   bands->width >= bands->limit;
}

CodeRange
band_codes(const Bands *bands)
{
	uint32 width = (uint32) Min(Max(bands->width, 1), bands->end - bands->first);

	Assert(!bands_are_done(bands));
	if (band_is_whole(bands))
		return (CodeRange){NULL_CODE, bands->limit - 1};
	if (bands->has_null && (!bands->null_is_last || width == 0))
		return (CodeRange){NULL_CODE, NULL_CODE};
	return bands->descend ? (CodeRange){bands->end - width, bands->end - 1}
						  : (CodeRange){bands->first, bands->first + width - 1};
}

void
bands_advance(Bands *bands, double fill)
{
	CodeRange band = band_codes(bands);

	bands->has_null &= band.first != NULL_CODE;
	if (band.last == NULL_CODE)
		return;
	if (bands->descend && band.first != NULL_CODE)
		bands->end = band.first;
	else
		bands->first = band.last + 1;
	if (fill < 0.4)
		bands->width = Min(bands->width * Min(0.6 / fill, MAX_GROWTH), bands->widest);
}

bool
band_narrow(Bands *bands)
{
	CodeRange band = band_codes(bands);

	bands->width = (band.last - band.first + 1) / 4.0;
	return band.first != band.last;
}

CodeSet
bands_left(const Bands *bands)
{
	CodeSet set = {0};

	if (bands->has_null)
		code_set_add(&set, NULL_CODE, NULL_CODE);
	if (bands->first < bands->end)
		code_set_add(&set, bands->first, bands->end - 1);
	return set;
}
