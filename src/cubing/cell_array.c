/*
 * cell_array.c
 *	  Rolling up a cuboid in an array that has a place for each cell it could have.
 *
 * Nothing is hashed, sorted or merged.  The keys that the cuboid shares with the start of its
 * parent's cut the parent in slices, of which no two have a cell in common.  So the array is only a
 * window of one slice, or of several small ones, and is sent on when the input has passed it.  This
 * is the array-based aggregation of Zhao, Deshpande and Naughton, with slices for their chunks.
 *
 * Integer sums lie four to a place, so that adding them touches one line of the cache.  The first
 * of them counts rows, and tells which places are taken.
 */
#include "postgres.h"

#include <math.h>

#include "miscadmin.h"
#include "utils/memutils.h"

#include "base/simd.h"
#include "cubing/cell_array.h"

#define LANES 4

/* A window has at least so many places, so that each sending is of many cells. */
#define MIN_WINDOW 2048

/* Between the window and the sink's blocks. */
#define BUFFERED_BATCHES 3

/* For each code: its term, its place among the codes, and the start of its family. */
#define CODE_BYTES (3 * sizeof(uint32))

typedef uint64 Quad __attribute__((vector_size(LANES * sizeof(uint64))));

struct ArrayInput
{
	const Survey *survey;
	int sum_count;
	int *sums; /* the slots that are used, and are integer sums */
	int other_count;
	int *others;
	bool has_states;

	const Cells *cells;
	KeySet keys;
	Quad **quads; /* the sums of those cells */
	uint32 places[BATCH_CELLS];
};

struct CellArray
{
	MemoryContext context;
	MemoryContext accumulators;
	ArrayInput *input;
	KeySet keys;
	Places *places;
	CellSink sink;
	void *receiver;

	uint32 slice_places;
	uint32 start; /* of the window, which is that of a slice */
	uint32 length;
	Quad **quads;
	uint64 **others;
	CellBuffer *batch;
};

static int
quads_for(int sums)
{
	return (sums + LANES - 1) / LANES;
}

static Quad **
quads_create(int sums, size_t length)
{
	Quad **quads = palloc(quads_for(sums) * sizeof(Quad *));

	for (int i = 0; i < quads_for(sums); i++)
	{
		char *bytes =
			palloc_extended((length + 1) * sizeof(Quad), MCXT_ALLOC_HUGE | MCXT_ALLOC_ZERO);

		quads[i] = (Quad *) (bytes + (TYPEALIGN(sizeof(Quad), bytes) - (uintptr_t) bytes));
	}
	return quads;
}

static double
window_length(PlaceCounts counts)
{
	return Min(counts.all, counts.per_slice * ceil(MIN_WINDOW / counts.per_slice));
}

double
array_bytes(const Survey *survey, PlaceCounts counts)
{
	int sums = 0;
	int others = 0;

	for (int slot = 0; slot < survey->layout->count; slot++)
		*(survey->layout->kinds[slot] == SLOT_ADD ? &sums : &others) += survey->slots_used[slot];

	size_t width = quads_for(sums) * sizeof(Quad) + others * sizeof(uint64);
	double buffered = BUFFERED_BATCHES * Min(counts.all, BATCH_CELLS);

	return (window_length(counts) + buffered) * (double) width + counts.codes * CODE_BYTES;
}

ArrayInput *
array_input_create(const Survey *survey)
{
	ArrayInput *input = palloc0(sizeof(ArrayInput));
	const SlotLayout *layout = survey->layout;

	input->survey = survey;
	input->sums = palloc(layout->count * sizeof(int));
	input->others = palloc(layout->count * sizeof(int));
	for (int slot = 0; slot < layout->count; slot++)
	{
		if (!survey->slots_used[slot])
			continue;
		if (layout->kinds[slot] == SLOT_ADD)
			input->sums[input->sum_count++] = slot;
		else
			input->others[input->other_count++] = slot;
		input->has_states |= layout->kinds[slot] == SLOT_STATE;
	}
	Assert(input->sums[0] == ROWS_SLOT);
	input->quads = quads_create(input->sum_count, BATCH_CELLS);
	return input;
}

VECTORIZED static void
interleave(const uint64 *const *lanes, int count, Quad *restrict to)
{
	for (int i = 0; i < count; i++)
		to[i] = (Quad){lanes[0][i], lanes[1][i], lanes[2][i], lanes[3][i]};
}

void
array_input_load(ArrayInput *input, const Cells *cells, KeySet all)
{
	static const uint64 zeros[BATCH_CELLS];

	Assert(cells->count > 0 && cells->count <= BATCH_CELLS);
	input->cells = cells;
	input->keys = all;
	for (int first = 0; first < input->sum_count; first += LANES)
	{
		const uint64 *lanes[LANES];

		for (int lane = 0, sum = first; lane < LANES; lane++, sum++)
			lanes[lane] = sum < input->sum_count && cells->words[input->sums[sum]] != NULL
							  ? cells->words[input->sums[sum]]
							  : zeros;
		interleave(lanes, cells->count, input->quads[first / LANES]);
	}
}

CellArray *
array_create(ArrayInput *input, KeySet keys, int sorted_keys, CellSink sink, void *receiver)
{
	MemoryContext context =
		AllocSetContextCreate(CurrentMemoryContext, "cuboid array", ALLOCSET_DEFAULT_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(context);
	PlaceCounts counts = places_count(input->survey, keys, sorted_keys);
	uint32 length = (uint32) window_length(counts);
	CellArray *array = palloc(sizeof(CellArray));

	*array = (CellArray){.context = context,
						 .accumulators = AllocSetContextCreate(context, "cuboid accumulators",
															   ALLOCSET_DEFAULT_SIZES),
						 .input = input,
						 .keys = keys,
						 .places = places_create(input->survey, keys),
						 .sink = sink,
						 .receiver = receiver,
						 .slice_places = (uint32) counts.per_slice,
						 .length = length,
						 .quads = quads_create(input->sum_count, length),
						 .others = palloc(input->other_count * sizeof(uint64 *)),
						 .batch = buffer_create(pg_popcount64(keys), input->survey->layout)};
	for (int i = 0; i < input->other_count; i++)
		array->others[i] =
			palloc_extended(length * sizeof(uint64), MCXT_ALLOC_HUGE | MCXT_ALLOC_ZERO);
	MemoryContextSwitchTo(caller);
	return array;
}

/* Cells that the array has no room for go elsewhere with all their keys. */
KeySet
array_keys_read(const CellArray *array)
{
	return array->input->has_states ? array->keys : places_keys_read(array->places);
}

static void
take_sums(CellArray *array, int first_sum, const uint32 *taken, int count)
{
	const ArrayInput *input = array->input;
	Quad *quads = array->quads[first_sum / LANES];
	uint64 spare[BATCH_CELLS];
	uint64 *lanes[LANES];

	for (int lane = 0, sum = first_sum; lane < LANES; lane++, sum++)
		lanes[lane] = sum < input->sum_count ? buffer_words(array->batch, input->sums[sum]) : spare;
	for (int i = 0; i < count; i++)
	{
		for (int lane = 0; lane < LANES; lane++)
			lanes[lane][i] = quads[taken[i]][lane];
		quads[taken[i]] = (Quad){0};
	}
}

static void
take_others(CellArray *array, int other, const uint32 *taken, int count)
{
	const SlotLayout *layout = array->batch->cells.layout;
	int slot = array->input->others[other];
	uint64 *words = buffer_words(array->batch, slot);

	for (int i = 0; i < count; i++)
	{
		words[i] = array->others[other][taken[i]];
		array->others[other][taken[i]] = 0;
	}
	if (layout->kinds[slot] == SLOT_STATE)
		accumulators_save(layout->owners[slot], words, count, array->accumulators,
						  &array->batch->states);
}

/* Sends the cells at these places of the window, and clears them. */
static void
send_batch(CellArray *array, uint32 *taken, int count)
{
	Cells *cells = &array->batch->cells;

	cells->count = 0;
	buffer_reserve(array->batch, count);
	for (int sum = 0; sum < array->input->sum_count; sum += LANES)
		take_sums(array, sum, taken, count);
	for (int other = 0; other < array->input->other_count; other++)
		take_others(array, other, taken, count);
	for (int i = 0; i < count; i++)
		taken[i] += array->start;
	cells->count = count;
	places_to_keys(array->places, taken, cells);
	array->sink(array->receiver, cells);
	arena_free(&array->batch->states);
}

static void
send_window(CellArray *array)
{
	const Quad *counts = array->quads[0];
	uint32 taken[BATCH_CELLS];

	for (uint32 place = 0; place < array->length;)
	{
		int count = 0;

		CHECK_FOR_INTERRUPTS();
		while (place < array->length && count < BATCH_CELLS / 2)
			for (uint32 end = Min(array->length, place + BATCH_CELLS / 2); place < end; place++)
			{
				taken[count] = place;
				count += counts[place][0] != 0;
			}
		if (count > 0)
			send_batch(array, taken, count);
	}
	MemoryContextReset(array->accumulators);
}

VECTORIZED static void
add_quads(Quad *window, uint32 start, const uint32 *places, const Quad *from, int count)
{
	for (int i = 0; i < count; i++)
		window[places[i] - start] += from[i];
}

/* For some of the input's cells, whose places are in the window. */
static void
accumulate(CellArray *array, int first, int count)
{
	ArrayInput *input = array->input;
	uint32 *places = input->places + first;

	for (int i = 0; i < quads_for(input->sum_count); i++)
		add_quads(array->quads[i], array->start, places, input->quads[i] + first, count);
	if (input->other_count == 0)
		return;

	MemoryContext caller = MemoryContextSwitchTo(array->accumulators);

	for (int i = 0; i < count; i++)
		places[i] -= array->start;
	for (int i = 0; i < input->other_count; i++)
		if (input->cells->words[input->others[i]] != NULL)
			slot_accumulate(input->cells->layout, input->others[i], array->others[i], places,
							input->cells->words[input->others[i]] + first, NULL, count);
	MemoryContextSwitchTo(caller);
}

/* Slices ascend, so the places that lie past the window are the last ones. */
static int
end_of_window(const CellArray *array, int first, int end)
{
	const uint32 *places = array->input->places;
	uint32 bound = array->start + array->length;

	if (places[end - 1] < bound)
		return end;
	while (first < end)
	{
		int middle = first + (end - first) / 2;

		if (places[middle] < bound)
			first = middle + 1;
		else
			end = middle;
	}
	return first;
}

void
array_add(CellArray *array)
{
	ArrayInput *input = array->input;
	int count = input->cells->count;

	places_of_cells(array->places, input->cells, input->keys, input->places);
	for (int first = 0;;)
	{
		int end = end_of_window(array, first, count);

		accumulate(array, first, end - first);
		if (end == count)
			return;
		send_window(array);
		array->start = input->places[end] / array->slice_places * array->slice_places;
		first = end;
	}
}

size_t
array_state_bytes(const CellArray *array)
{
	return array->input->has_states ? MemoryContextMemAllocated(array->accumulators, true) : 0;
}

void
array_finish(CellArray *array, CellSink sink, void *receiver)
{
	array->sink = sink;
	array->receiver = receiver;
	send_window(array);
	MemoryContextDelete(array->context);
}
