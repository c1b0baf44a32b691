/*
 * derive.c
 *	  Cuboids from a wider one, each in an array or by sorting.
 */
#include "postgres.h"

#include <math.h>

#include "cubing/cell_array.h"
#include "cubing/derive.h"
#include "cubing/sorter.h"

/* What one child needs to be sorted at full speed. */
#define SORTER_MEMORY ((double) 32 * 1024 * 1024)

/* For each cell of the parent. */
#define SORTING_WORK 14
#define ADDING_WORK 2

/* For each place that is looked at, each byte that is allocated, and each code that is ranked. */
#define PLACE_WORK 1
#define BYTE_WORK 0.2
#define CODE_WORK 4

typedef struct Deriver
{
	const Derivation *derivation;
	Run *parent;
	Run **runs;
	size_t memory_share;
	ArrayInput *input; /* NULL if there are no arrays */
	KeySet read;

	/* Each child has one or the other. */
	CellArray *arrays[MAX_DERIVED];
	Sorter *sorters[MAX_DERIVED];
} Deriver;

DerivingCost
cost_by_sorting(int64 parent_cells)
{
	return (DerivingCost){.work = (double) parent_cells * SORTING_WORK, .memory = SORTER_MEMORY};
}

static bool
has_states(const Survey *survey)
{
	for (int slot = 0; slot < survey->layout->count; slot++)
		if (survey->slots_used[slot] && survey->layout->kinds[slot] == SLOT_STATE)
			return true;
	return false;
}

static PlaceCounts
places_for(const Survey *survey, KeySet parent_keys, KeySet keys)
{
	return places_count(survey, keys, common_prefix(parent_keys, keys));
}

DerivingCost
cost_in_array(const Survey *survey, KeySet parent_keys, int64 parent_cells, KeySet keys)
{
	if (survey == NULL)
		return (DerivingCost){.work = INFINITY};

	PlaceCounts counts = places_for(survey, parent_keys, keys);

	if (counts.all >= MAX_PLACES)
		return (DerivingCost){.work = INFINITY};

	double bytes = array_bytes(survey, counts);

	return (DerivingCost){(double) parent_cells * ADDING_WORK + counts.all * PLACE_WORK +
							  bytes * BYTE_WORK + counts.codes * CODE_WORK,
						  bytes + (has_states(survey) ? SORTER_MEMORY : 0), bytes};
}

/* The arrays take what they need.  Sorters and the accumulators of states share the rest. */
static size_t
memory_share(const Derivation *derivation, const Survey *survey, size_t memory)
{
	double left = (double) memory;
	int sharers = 0;

	for (int i = 0; i < derivation->count; i++)
	{
		if (derivation->in_array[i])
			left -= array_bytes(survey,
								places_for(survey, derivation->parent_keys, derivation->keys[i]));
		sharers += !derivation->in_array[i] || has_states(survey);
	}
	return sharers == 0 ? memory : (size_t) Max(left, (double) memory / 4) / sharers;
}

static void
sort_projection(Sorter *sorter, const Cells *cells, KeySet all, KeySet keys)
{
	uint32 *columns[MAX_KEYS];
	int list[MAX_KEYS];
	Cells projection = *cells;

	projection.keys = columns;
	projection.key_count = list_keys(keys, list);
	for (int i = 0; i < projection.key_count; i++)
		columns[i] = cells->keys[key_column(all, list[i])];
	sorter_add(sorter, &projection);
}

static void
start_sorter(Deriver *deriver, int child)
{
	const Derivation *derivation = deriver->derivation;
	KeySet keys = derivation->keys[child];
	int list[MAX_KEYS];
	Shape shape = {.layout = deriver->parent->layout,
				   .key_count = list_keys(keys, list),
				   .sorted_keys = common_prefix(derivation->parent_keys, keys),
				   .cell_count = deriver->parent->cell_count};

	for (int key = 0; key < shape.key_count; key++)
		shape.key_bits[key] = derivation->key_bits[list[key]];
	deriver->sorters[child] =
		sorter_create(&shape, deriver->memory_share, run_add, deriver->runs[child]);
	deriver->read |= keys;
}

static void
start_array(Deriver *deriver, const Survey *survey, int child)
{
	KeySet keys = deriver->derivation->keys[child];

	if (deriver->input == NULL)
		deriver->input = array_input_create(survey);
	deriver->arrays[child] =
		array_create(deriver->input, keys, common_prefix(deriver->derivation->parent_keys, keys),
					 run_add, deriver->runs[child]);
	deriver->read |= array_keys_read(deriver->arrays[child]);
}

/* Only a sorter can spill, so one takes over from an array whose states outgrow their share. */
static void
add_to_child(Deriver *deriver, int child, const Cells *cells)
{
	CellArray *array = deriver->arrays[child];

	if (array == NULL)
	{
		sort_projection(deriver->sorters[child], cells, deriver->read,
						deriver->derivation->keys[child]);
		return;
	}
	array_add(array);
	if (array_state_bytes(array) <= deriver->memory_share / 2)
		return;
	start_sorter(deriver, child);
	array_finish(array, sorter_add, deriver->sorters[child]);
	deriver->arrays[child] = NULL;
}

void
cuboids_derive(const Derivation *derivation, const Survey *survey, Run *parent, Run **children,
			   size_t memory)
{
	Deriver deriver = {derivation, parent, children,
					   .memory_share = memory_share(derivation, survey, memory)};
	int columns[MAX_KEYS];

	Assert(derivation->count > 0 && derivation->count <= MAX_DERIVED);
	for (int i = 0; i < derivation->count; i++)
		if (derivation->in_array[i])
			start_array(&deriver, survey, i);
		else
			start_sorter(&deriver, i);

	int key_count = list_keys(deriver.read, columns);
	CellBuffer *block = buffer_create(key_count, parent->layout);

	for (int i = 0; i < key_count; i++)
		columns[i] = key_column(derivation->parent_keys, columns[i]);
	while (run_read_cells(parent, columns, block))
	{
		if (deriver.input != NULL)
			array_input_load(deriver.input, &block->cells, deriver.read);
		for (int i = 0; i < derivation->count; i++)
			add_to_child(&deriver, i, &block->cells);
	}
	for (int i = 0; i < derivation->count; i++)
		if (deriver.arrays[i] != NULL)
			array_finish(deriver.arrays[i], run_add, children[i]);
		else
			sorter_finish(deriver.sorters[i]);
	buffer_free(block);
}
