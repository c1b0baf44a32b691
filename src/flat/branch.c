/*
 * branch.c
 *	  Lookups that are read and encoded once, so that a fact needs only the number of its row.
 *
 * This is a fast path: whatever it does not take on is left to the executor's joins.
 */
#include "postgres.h"

#include "utils/memutils.h"
#include "utils/snapmgr.h"

#include "base/compat.h"
#include "flat/branch.h"
#include "flat/joins.h"
#include "flat/lookup_key.h"

/* Finding one row through an index costs about as much as reading this many. */
#define ROWS_PER_INDEX_PROBE 4

#define INITIAL_ROWS 256
#define MAX_ROWS (1 << 27)

typedef struct BranchReader
{
	const Model *model;
	Branch *branch;
	MemoryContext context;
	size_t memory;
	uint32 capacity;
	bool given_up;

	const int *key_columns;
	int *value_columns;
	List *joins;
} BranchReader;

/*
 * Such an expression cannot fail on a row that no fact refers to, and is null where none is found.
 */
static bool
is_plain_column(const Expr *expression)
{
	while (IsA(expression, RelabelType))
		expression = ((const RelabelType *) expression)->arg;
	return IsA(expression, Var);
}

/* The sources whose values the fact's own row must come with. */
static SourceSet
sources_needed_per_fact(const Model *model)
{
	SourceSet needed = expression_sources((Node *) model->filter) | axis_lookups(model);

	foreach_ptr(Measure, measure, model->measures)
		if (!measure->kind->takes_codes)
			needed |= expression_sources((Node *) measure->input);
	for (int i = 0; i < model->attribute_count; i++)
		if (!is_plain_column(model->attributes[i].expression))
			needed |= model->attributes[i].sources;
	return needed;
}

/* 0 unless the lookups behind the root are joined by plain columns of the branch alone. */
static SourceSet
branch_sources(const Model *model, int root)
{
	SourceSet sources = source_bit(root);

	for (int source = root + 1; source < model->source_count; source++)
	{
		List *sought = keys_sought(&model->sources[source]);

		if (!(expression_sources((Node *) sought) & sources))
			continue;
		foreach_ptr(Expr, key, sought)
			if (!is_plain_column(key) || !(expression_sources((Node *) key) & sources))
				return 0;
		sources |= source_bit(source);
	}
	return sources;
}

static void
grow(BranchReader *reader)
{
	Branch *branch = reader->branch;
	size_t size = (size_t) 2 * reader->capacity * sizeof(uint32);

	branch->unmatched = repalloc_huge(branch->unmatched, size);
	for (int i = 0; i < branch->column_count; i++)
		branch->columns[i].numbers = repalloc_huge(branch->columns[i].numbers, size);
	reader->capacity *= 2;
}

static void
encode_row(BranchReader *reader, uint32 row, const Datum *values, const bool *nulls)
{
	for (int i = 0; i < reader->branch->column_count; i++)
	{
		BranchColumn *column = &reader->branch->columns[i];
		const Codec *codec = &reader->model->attributes[column->attribute].codec;
		int position = reader->value_columns[i];
		uint64 scratch;

		column->numbers[row] =
			nulls[position]
				? NULL_CODE
				: value_table_add(column->values, codec_encode(codec, values[position], &scratch));
	}
}

/* False if a key was sought in vain: only the executor's joins tell which facts wait for it. */
static bool
note_matches(BranchReader *reader, uint32 row, const bool *nulls)
{
	reader->branch->unmatched[row] = 0;
	foreach_ptr(JoinColumns, join, reader->joins)
	{
		if (!nulls[join->match])
			continue;
		if (!any_is_null(nulls, join->keys, join->key_count))
			return false;
		reader->branch->unmatched[row] |= source_bit(join->source);
	}
	return true;
}

static bool
add_row(void *receiver, const Datum *values, const bool *nulls)
{
	BranchReader *reader = receiver;
	Branch *branch = reader->branch;
	uint32 row = branch->row_count;

	if (any_is_null(nulls, reader->key_columns,
					list_length(reader->model->sources[branch->root].keys)))
		return true;
	if (row == reader->capacity)
		grow(reader);
	encode_row(reader, row, values, nulls);
	branch->row_count++;
	key_index_add(branch->index, values, reader->key_columns);
	reader->given_up = !note_matches(reader, row, nulls) || row == MAX_ROWS ||
					   reader->context->mem_allocated > reader->memory;
	return !reader->given_up;
}

static Branch *
branch_create(const Model *model, int root, SourceSet sources)
{
	Branch *branch = palloc(sizeof(Branch));

	*branch = (Branch){.root = root,
					   .sources = sources,
					   .index = key_index_create(&model->sources[root]),
					   .row_count = 1,
					   .unmatched = palloc(INITIAL_ROWS * sizeof(SourceSet)),
					   .columns = palloc(model->attribute_count * sizeof(BranchColumn))};
	branch->unmatched[0] = sources;
	for (int i = 0; i < model->attribute_count; i++)
		if (model->attributes[i].sources & sources)
			branch->columns[branch->column_count++] =
				(BranchColumn){.attribute = i,
							   .values = value_table_create(),
							   .numbers = palloc0(INITIAL_ROWS * sizeof(uint32))};
	return branch;
}

static void
branch_finish(Branch *branch, FileSet *files)
{
	uint32 limit;

	branch->unmatched = key_index_renumber(branch->index, branch->unmatched, &limit);
	for (int i = 0; i < branch->column_count; i++)
	{
		BranchColumn *column = &branch->columns[i];
		uint32 *numbers = key_index_renumber(branch->index, column->numbers, &limit);

		column->coding =
			(Coding){.values = value_run_create(files, column->values),
					 .numbers = park_record(files, bytes_of(numbers, limit * sizeof(uint32)))};
		value_table_free(column->values);
		pfree(numbers);
	}
}

/* In the current memory context, which holds nothing else; NULL if it is better left alone. */
static Branch *
branch_read(const ScanRequest *request, int root, SourceSet sources, size_t memory)
{
	const Model *model = request->model;
	SourceQuery *query = source_query_create(model, sources);
	Branch *branch = branch_create(model, root, sources);
	BranchReader reader = {.model = model,
						   .branch = branch,
						   .context = CurrentMemoryContext,
						   .memory = memory,
						   .capacity = INITIAL_ROWS,
						   .key_columns =
							   source_query_columns(query, keys_offered(&model->sources[root])),
						   .value_columns = palloc(branch->column_count * sizeof(int)),
						   .joins = join_columns(query, model, sources & ~source_bit(root))};

	for (int i = 0; i < branch->column_count; i++)
		reader.value_columns[i] =
			source_query_column(query, model->attributes[branch->columns[i].attribute].expression);
	if (source_query_rows(query) > request->expected_rows * ROWS_PER_INDEX_PROBE &&
		key_known_unique(&model->sources[root]))
		return NULL;
	source_query_run(query, GetActiveSnapshot(), add_row, &reader);
	if (reader.given_up ||
		!key_index_finish(branch->index, memory - Min(memory, reader.context->mem_allocated)))
		return NULL;
	branch_finish(branch, request->files);
	return branch;
}

List *
branches_read(const ScanRequest *request)
{
	const Model *model = request->model;
	size_t memory = request->memory / 2;
	SourceSet taken = sources_needed_per_fact(model);
	List *branches = NIL;

	for (int root = FACT_SOURCE + 1; root < model->source_count; root++)
	{
		SourceSet sources = branch_sources(model, root);

		if (sources == 0 || (sources & taken) || !key_index_serves(&model->sources[root]))
			continue;

		MemoryContext context =
			AllocSetContextCreate(CurrentMemoryContext, "cuboid branch", ALLOCSET_DEFAULT_SIZES);
		MemoryContext caller = MemoryContextSwitchTo(context);
		Branch *branch = branch_read(request, root, sources, memory);

		MemoryContextSwitchTo(caller);
		if (branch == NULL)
		{
			MemoryContextDelete(context);
			continue;
		}
		branches = lappend(branches, branch);
		taken |= sources;
		memory -= Min(memory, context->mem_allocated);
	}
	return branches;
}
