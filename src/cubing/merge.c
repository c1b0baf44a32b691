/*
 * merge.c
 *	  Merging sorted runs of cells.
 *
 * A window of each run is in memory.  No cell still on disk comes before the least of those
 * windows' last keys, so all cells up to that key can be rolled up together, by the usual kernel.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "base/compat.h"
#include "cubing/merge.h"
#include "cubing/rollup.h"

#define MIN_FAN_IN 4
#define MAX_FAN_IN 256
#define INPUT_BYTES ((size_t) 192 * 1024)

/* A window is topped up to this many cells, so that each round takes many from every run. */
#define WINDOW_CELLS 256
#define WINDOW_STATE_BYTES ((size_t) 32 * 1024)

/* Cells are rolled up once there are this many, or their states are this large. */
#define READY_CELLS 8192
#define READY_STATE_BYTES ((size_t) 1024 * 1024)

typedef struct Input
{
	Run *run; /* NULL once all of it has been read */
	CellBuffer *window;
	int next;
} Input;

static const Input *
input_that_ends_first(List *inputs)
{
	const Input *first = linitial(inputs);

	foreach_ptr(Input, input, inputs)
	{
		const Cells *a = &input->window->cells;
		const Cells *b = &first->window->cells;

		if (cells_compare(a, a->count - 1, b, b->count - 1, a->key_count) < 0)
			first = input;
	}
	return first;
}

/* Moves the cells that do not come after the last one of "bound". */
static void
take_until(Input *input, const Cells *bound, CellBuffer *ready)
{
	const Cells *cells = &input->window->cells;
	int low = input->next;
	int high = cells->count;

	while (low < high)
	{
		int middle = low + (high - low) / 2;

		if (cells_compare(cells, middle, bound, bound->count - 1, cells->key_count) <= 0)
			low = middle + 1;
		else
			high = middle;
	}
	if (low > input->next)
		buffer_append(ready, cells, input->next, low - input->next);
	input->next = low;
}

static bool
wants_more(const Input *input)
{
	return input->run != NULL && input->window->cells.count - input->next < WINDOW_CELLS &&
		   (input->next == input->window->cells.count ||
			input->window->states.used < WINDOW_STATE_BYTES);
}

static void
top_up(Input *input, CellBuffer *block)
{
	if (!wants_more(input))
		return;
	buffer_remove_first(input->window, input->next);
	input->next = 0;
	while (wants_more(input) && run_read_cells(input->run, NULL, block))
		buffer_append(input->window, &block->cells, 0, block->cells.count);
	if (wants_more(input))
	{
		run_close(input->run);
		input->run = NULL;
	}
}

/* Returns the inputs that have not ended. */
static List *
refill(List *inputs, CellBuffer *block)
{
	ListCell *cell;

	foreach(cell, inputs)
	{
		Input *input = lfirst(cell);

		top_up(input, block);
		if (input->next == input->window->cells.count)
			inputs = foreach_delete_current(inputs, cell);
	}
	return inputs;
}

static void
merge_at_once(List *runs, CellSink sink, void *receiver)
{
	MemoryContext context =
		AllocSetContextCreate(CurrentMemoryContext, "cuboid merge", ALLOCSET_DEFAULT_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(context);
	const Run *shape = linitial(runs);
	CellBuffer *ready = buffer_create(shape->key_count, shape->layout);
	CellBuffer *block = buffer_create(shape->key_count, shape->layout);
	Rollup *rollup = rollup_create(shape->key_count, shape->layout);
	List *inputs = NIL;

	foreach_ptr(Run, run, runs)
	{
		Input *input = palloc(sizeof(Input));

		Assert(run->key_count == shape->key_count && run->layout == shape->layout);
		*input = (Input){.run = run, .window = buffer_create(run->key_count, run->layout)};
		run_rewind(run);
		inputs = lappend(inputs, input);
	}
	inputs = refill(inputs, block);
	MemoryContextSwitchTo(caller);
	while (inputs != NIL)
	{
		const Cells *bound = &input_that_ends_first(inputs)->window->cells;

		CHECK_FOR_INTERRUPTS();
		foreach_ptr(Input, input, inputs)
			take_until(input, bound, ready);
		inputs = refill(inputs, block);
		if (inputs != NIL && ready->cells.count < READY_CELLS &&
			ready->states.used < READY_STATE_BYTES)
			continue;
		rollup_cells(rollup, &ready->cells, ready->cells.count, 0, sink, receiver);
		buffer_remove_first(ready, ready->cells.count);
	}
	MemoryContextDelete(context);
}

void
runs_merge(List *runs, size_t memory, CellSink sink, void *receiver)
{
	int fan_in = (int) Max(MIN_FAN_IN, Min(MAX_FAN_IN, memory / INPUT_BYTES));

	Assert(runs != NIL);
	while (list_length(runs) > fan_in)
	{
		const Run *shape = linitial(runs);
		Run *merged = run_create_scratch(NULL, shape->key_count, shape->layout);
		int count = Min(fan_in, list_length(runs) - fan_in + 1);
		List *some = list_truncate(list_copy(runs), count);

		merge_at_once(some, run_add, merged);
		run_rewind(merged);
		list_free(some);
		runs = lappend(list_delete_first_n(runs, count), merged);
	}
	merge_at_once(runs, sink, receiver);
	list_free(runs);
}
