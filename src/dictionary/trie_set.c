/*
 * trie_set.c
 *	  Making a trie of values that come in any order and any number of times.
 */
#include "postgres.h"

#include "common/hashfn.h"
#include "miscadmin.h"
#include "utils/memutils.h"

#include "dictionary/trie_set.h"

typedef struct Member
{
	Bytes value;
	uint32 hash;
	char status;
} Member;

#define SH_PREFIX members
#define SH_ELEMENT_TYPE Member
#define SH_KEY_TYPE Bytes
#define SH_KEY value
#define SH_HASH_KEY(table, key) hash_bytes((key).data, (int) (key).length)
#define SH_EQUAL(table, a, b) (bytes_compare(a, b) == 0)
#define SH_STORE_HASH
#define SH_GET_HASH(table, member) ((member)->hash)
#define SH_SCOPE static inline
#define SH_DECLARE
#define SH_DEFINE
#include "lib/simplehash.h"

#define ST_SORT sort_values
#define ST_ELEMENT_TYPE Bytes
#define ST_COMPARE(a, b) bytes_compare(*(a), *(b))
#define ST_CHECK_FOR_INTERRUPTS
#define ST_SCOPE static
#define ST_DEFINE
#include "lib/sort_template.h"

struct TrieSet
{
	members_hash *members;
	size_t total_length;
};

/* A place in a trie, with the value that is there. */
typedef struct Cursor
{
	Bytes trie;
	uint32 id;
	uint32 count;
	StringInfoData value;
} Cursor;

TrieSet *
trie_set_create(MemoryContext context)
{
	TrieSet *set = MemoryContextAllocZero(context, sizeof(TrieSet));

	set->members = members_create(context, 4, NULL);
	return set;
}

void
trie_set_add(TrieSet *set, Bytes value)
{
	bool found;
	Member *member = members_insert(set->members, value, &found);

	if (found)
		return;
	set->total_length += value.length;
	if (set->total_length > MaxAllocSize)
		ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
				errmsg("distinct values of a trie dictionary cannot exceed 1 GB"),
				errhint("Divide the values among several dictionaries."));
	member->value.data =
		memcpy(MemoryContextAlloc(set->members->ctx, value.length), value.data, value.length);
}

void
trie_set_write(TrieSet *set, StringInfo out)
{
	size_t count = set->members->members;
	Bytes *values = palloc_extended(count * sizeof(Bytes), MCXT_ALLOC_HUGE);
	TrieBuilder *builder = trie_builder_create();
	members_iterator iterator;

	members_start_iterate(set->members, &iterator);
	for (size_t i = 0; i < count; i++)
		values[i] = members_iterate(set->members, &iterator)->value;
	sort_values(values, count);
	for (size_t i = 0; i < count; i++)
		trie_builder_add(builder, values[i]);
	trie_builder_finish(builder, out);
	pfree(values);
}

static void
cursor_move(Cursor *cursor, uint32 id)
{
	cursor->id = id;
	resetStringInfo(&cursor->value);
	if (id < cursor->count)
		trie_value(cursor->trie, id, &cursor->value);
}

static Cursor
cursor_open(Bytes trie)
{
	Cursor cursor = {.trie = trie, .count = trie_count(trie)};

	initStringInfo(&cursor.value);
	cursor_move(&cursor, 0);
	return cursor;
}

static bool
cursor_done(const Cursor *cursor)
{
	return cursor->id == cursor->count;
}

static Bytes
cursor_value(const Cursor *cursor)
{
	return bytes_of(cursor->value.data, cursor->value.len);
}

/* A cursor that is done sorts last. */
static int
cursor_compare(const Cursor *a, const Cursor *b)
{
	if (cursor_done(a) || cursor_done(b))
		return cursor_done(a) - cursor_done(b);
	return bytes_compare(cursor_value(a), cursor_value(b));
}

void
trie_union(Bytes a, Bytes b, StringInfo out)
{
	Cursor left = cursor_open(a);
	Cursor right = cursor_open(b);
	TrieBuilder *builder = trie_builder_create();

	while (!cursor_done(&left) || !cursor_done(&right))
	{
		int order = cursor_compare(&left, &right);

		trie_builder_add(builder, cursor_value(order <= 0 ? &left : &right));
		if (order <= 0)
			cursor_move(&left, left.id + 1);
		if (order >= 0)
			cursor_move(&right, right.id + 1);
	}
	trie_builder_finish(builder, out);
}
