/*
 * comoments.c
 *	  The covariance of two floats: a count, two sums, and the sums of products of deviations.
 *
 * They roll up as in moments.c.  But a correlation is null where a variable is constant, and the
 * means of two equal sets of values can differ by rounding.  So each variable also has the value
 * that all its rows share.
 *
 * The state is a format version and then doubles: the two values of a single row, or else the
 * eight of the struct in order.
 */
#include "postgres.h"

#include <math.h>

#include "catalog/pg_type.h"
#include "utils/array.h"
#include "utils/float.h"
#include "utils/geo_decls.h"

#include "measure/comoments.h"
#include "measure/sketches.h"

#define COMOMENTS_VERSION 1
#define ROW_BYTES (1 + 2 * sizeof(uint64))
#define TOTAL_BYTES (1 + 8 * sizeof(uint64))

typedef struct Variable
{
	double sum;
	double deviations;
	double shared; /* NaN if there is none */
} Variable;

struct Comoments
{
	double count;
	Variable y;
	Variable x;
	double products;
};

static bool
comoments_set_up(Measure *measure)
{
	sketch_set_up(measure);
	return true;
}

static Bytes
encode(const double *numbers, int count, uint8 *state)
{
	state[0] = COMOMENTS_VERSION;
	for (int i = 0; i < count; i++)
		store_u64(state + 1 + i * sizeof(uint64), word_from_float(numbers[i]));
	return bytes_of(state, 1 + count * sizeof(uint64));
}

static double
number_at(Bytes state, int position)
{
	return word_to_float(load_u64(state.data + 1 + position * sizeof(uint64)));
}

static Variable
single_value(double value)
{
	return (Variable){value, isfinite(value) ? 0 : get_float8_nan(), value};
}

static Comoments
decode(Bytes state)
{
	require_stored((state.length == ROW_BYTES || state.length == TOTAL_BYTES) &&
					   state.data[0] == COMOMENTS_VERSION,
				   "covariance");
	if (state.length == TOTAL_BYTES)
		return (Comoments){number_at(state, 0),
						   {number_at(state, 1), number_at(state, 2), number_at(state, 3)},
						   {number_at(state, 4), number_at(state, 5), number_at(state, 6)},
						   number_at(state, 7)};

	Variable y = single_value(number_at(state, 0));
	Variable x = single_value(number_at(state, 1));

	return (Comoments){1, y, x, y.deviations + x.deviations};
}

static void
comoments_start(const Measure *measure, Datum input, uint64 *words, Arena *states)
{
	const Point *pair = DatumGetPointP(input);
	uint8 state[ROW_BYTES];

	words[0] = word_from_state(encode((double[]){pair->x, pair->y}, 2, state), states);
}

/* Returns how far apart the two means were. */
static double
add_variable(Variable *total, double count, const Variable *more, double more_count)
{
	bool is_constant = total->shared == more->shared;
	double apart = is_constant ? 0 : total->sum / count - more->sum / more_count;

	total->deviations +=
		more->deviations + count * more_count * apart * apart / (count + more_count);
	total->sum += more->sum;
	if (!is_constant)
		total->shared = get_float8_nan();
	return apart;
}

Comoments *
comoments_merge(Comoments *total, Bytes state, bool exchanged)
{
	Comoments more = decode(state);

	if (exchanged)
		more = (Comoments){more.count, more.x, more.y, more.products};
	if (total == NULL)
		return memcpy(palloc(sizeof(Comoments)), &more, sizeof(Comoments));

	double count = total->count + more.count;
	double y_apart = add_variable(&total->y, total->count, &more.y, more.count);
	double x_apart = add_variable(&total->x, total->count, &more.x, more.count);

	total->products += more.products + total->count * more.count * y_apart * x_apart / count;
	total->count = count;
	return total;
}

static void *
merge(const Measure *measure, void *accumulator, Bytes state)
{
	return comoments_merge(accumulator, state, false);
}

static void
comoments_save(const Measure *measure, void *accumulator, StringInfo state)
{
	const Comoments *total = accumulator;
	uint8 room[TOTAL_BYTES];
	Bytes bytes = total->count == 1
					  ? encode((double[]){total->y.sum, total->x.sum}, 2, room)
					  : encode((double[]){total->count, total->y.sum, total->y.deviations,
										  total->y.shared, total->x.sum, total->x.deviations,
										  total->x.shared, total->products},
							   8, room);

	appendBinaryStringInfo(state, (const char *) bytes.data, (int) bytes.length);
}

Datum
comoments_array(const Comoments *total)
{
	Comoments all = total != NULL ? *total : (Comoments){0};

	/* The server's sums start from 0, and so are never -0. */
	Datum values[] = {Float8GetDatum(all.count),		Float8GetDatum(all.x.sum + 0.0),
					  Float8GetDatum(all.x.deviations), Float8GetDatum(all.y.sum + 0.0),
					  Float8GetDatum(all.y.deviations), Float8GetDatum(all.products)};

	return PointerGetDatum(
		construct_array(values, lengthof(values), FLOAT8OID, 8, true, TYPALIGN_DOUBLE));
}

const MeasureKind comoments_measure = {.name = "comoments",
									   .set_up = comoments_set_up,
									   .start = comoments_start,
									   .finish = sketch_finish,
									   .merge = merge,
									   .save = comoments_save};
