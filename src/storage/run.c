/*
 * run.c
 *	  Blocks in a temporary file.
 */
#include "postgres.h"

#include "storage/run.h"

static void
write_block(void *receiver, Bytes payload, Bytes states)
{
	Run *run = receiver;

	spool_write(run->payloads, payload);
	if (states.length == 0)
		return;
	if (run->states == NULL)
	{
		MemoryContext caller = MemoryContextSwitchTo(GetMemoryChunkContext(run));

		run->states = spool_create(run->files);
		MemoryContextSwitchTo(caller);
	}
	spool_write(run->states, states);
}

static Run *
create(FileSet *files, int key_count, const SlotLayout *layout, bool is_compact)
{
	Run *run = palloc0(sizeof(Run));

	run->files = files;
	run->key_count = key_count;
	run->layout = layout;
	run->payloads = spool_create(run->files);
	run->writer = block_writer_create(key_count, layout, 0, is_compact, write_block, run);
	run->block = block_create(key_count, layout);
	return run;
}

Run *
run_create(FileSet *files, int key_count, const SlotLayout *layout)
{
	return create(files, key_count, layout, true);
}

Run *
run_create_scratch(FileSet *files, int key_count, const SlotLayout *layout)
{
	return create(files, key_count, layout, false);
}

void
run_add_some(Run *run, const Cells *cells, int first, int count)
{
	Assert(run->writer != NULL);
	block_writer_add(run->writer, cells, first, count);
	run->cell_count += count;
}

void
run_add(void *run, const Cells *cells)
{
	run_add_some(run, cells, 0, cells->count);
}

void
run_add_block(Run *run, Bytes payload, Bytes states, int cell_count)
{
	write_block(run, payload, states);
	run->cell_count += cell_count;
}

void
run_rewind(Run *run)
{
	if (run->writer != NULL)
		block_writer_finish(run->writer);
	run->writer = NULL;
	spool_rewind(run->payloads);
	if (run->states != NULL)
		spool_rewind(run->states);
}

bool
run_read_block(Run *run, Bytes *payload, Bytes *states)
{
	Assert(run->writer == NULL);
	*states = bytes_of("", 0);
	if (!spool_read(run->payloads, payload))
		return false;
	block_parse(run->block, *payload);
	if (block_states_offset(run->block, run->layout->count) > 0)
		spool_read(run->states, states);
	return true;
}

bool
run_read_cells(Run *run, const int *keys, CellBuffer *buffer)
{
	Bytes payload;
	Bytes states;

	if (!run_read_block(run, &payload, &states))
		return false;
	block_read(run->block, states, keys, buffer);
	return true;
}

void
run_close(Run *run)
{
	Assert(run->writer == NULL);
	spool_close(run->payloads);
	if (run->states != NULL)
		spool_close(run->states);
	pfree(run->block);
	pfree(run);
}

ParkedRun
run_park(Run *run)
{
	Assert(run->files != NULL && run->writer != NULL);
	block_writer_finish(run->writer);

	ParkedRun parked = {run->key_count, run->cell_count, spool_park(run->payloads),
						spool_park(run->states)};

	pfree(run->block);
	pfree(run);
	return parked;
}

Run *
run_open(FileSet *files, ParkedRun parked, const SlotLayout *layout)
{
	Run *run = palloc(sizeof(Run));

	*run = (Run){.files = files,
				 .key_count = parked.key_count,
				 .layout = layout,
				 .cell_count = parked.cell_count,
				 .payloads = spool_open(files, parked.payloads),
				 .states = spool_open(files, parked.states),
				 .block = block_create(parked.key_count, layout)};
	return run;
}

void
run_discard(FileSet *files, ParkedRun parked)
{
	spool_discard(files, parked.payloads);
	spool_discard(files, parked.states);
}

ParkedRun
run_concatenate(FileSet *files, ParkedRun first, ParkedRun second)
{
	Assert(first.cell_count == 0 || first.key_count == second.key_count);
	return (ParkedRun){second.key_count, first.cell_count + second.cell_count,
					   spool_concatenate(files, first.payloads, second.payloads),
					   spool_concatenate(files, first.states, second.states)};
}
