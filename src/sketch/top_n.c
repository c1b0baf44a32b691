/*
 * top_n.c
 *	  The Misra-Gries summary, merged as in Agarwal et al., "Mergeable Summaries", 2012.
 *
 * When there are too many counters, the value of the best one that does not fit is cut from them
 * all, and those that do not fit are dropped.  A cut takes that much from more than "capacity"
 * counters, so all cuts together are at most the positive weights divided by capacity + 1.
 *
 * We depart from the paper in keeping what was cut from a counter apart from its weight, so that a
 * key which was never dropped is known to be exact, and in allowing negative weights.  For any key,
 *
 *	  weight + owed <= its true sum <= weight + the sketch's cut - the counter's cut
 *
 * Saved: FORMAT_TOP_N; a byte that is 1 if keys were dropped, and then "cut" and "owed"; then each
 * counter's key and weight, and with that 1 its cut.  Each is a varint length and a codec's bytes.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "mb/pg_wchar.h"
#include "miscadmin.h"
#include "utils/fmgrprotos.h"

#include "base/compat.h"
#include "base/table.h"
#include "sketch/top_n.h"

#define COUNTERS_PER_ENTRY 50
#define MIN_COUNTERS 1000

/* Throughout, a NULL Numeric is zero. */
typedef struct Counter
{
	Numeric weight;
	Numeric cut;
} Counter;

struct TopN
{
	MemoryContext context;
	int n;
	int capacity; /* twice as many counters are held between cuts */
	KeySet *keys;
	int room;
	Counter *counters; /* by the number of the key */
	Numeric cut;
	Numeric owed; /* over all cuts, the sum of the most negative weight dropped */
};

typedef struct Candidate
{
	int number;
	Numeric value;
} Candidate;

static Numeric
or_zero(Numeric number)
{
	return number != NULL ? number : int64_to_numeric(0);
}

static Numeric
calculate(PGFunction operation, Numeric a, Numeric b)
{
	return DatumGetNumeric(
		DirectFunctionCall2(operation, NumericGetDatum(or_zero(a)), NumericGetDatum(or_zero(b))));
}

static int
compare(Numeric a, Numeric b)
{
	return DatumGetInt32(DirectFunctionCall2(numeric_cmp, NumericGetDatum(a), NumericGetDatum(b)));
}

static Numeric
minus(Numeric a, Numeric b)
{
	return b != NULL ? calculate(numeric_sub, a, b) : or_zero(a);
}

static void
increase(const TopN *top, Numeric *total, Numeric more)
{
	Numeric sum = *total != NULL ? calculate(numeric_add, *total, more) : more;

	if (*total != NULL)
		pfree(*total);
	*total = memcpy(MemoryContextAlloc(top->context, VARSIZE(sum)), sum, VARSIZE(sum));
}

TopN *
top_n_create(const KeyType *type, int n)
{
	if (n < 1 || n > TOP_N_MAX)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("invalid number of top keys %d", n),
				errhint("Ask for between 1 and %d.", TOP_N_MAX));

	TopN *top = palloc(sizeof(TopN));

	*top = (TopN){.context = CurrentMemoryContext,
				  .n = n,
				  .capacity = Max(n * COUNTERS_PER_ENTRY, MIN_COUNTERS),
				  .keys = key_set_create(type),
				  .room = 2};
	top->counters = palloc(top->room * sizeof(Counter));
	return top;
}

const KeyType *
top_n_key_type(const TopN *top)
{
	return &top->keys->type;
}

static int
compare_candidates(const void *left, const void *right, void *keys)
{
	const Candidate *a = left;
	const Candidate *b = right;
	const KeySet *set = keys;
	int order = compare(b->value, a->value);

	CHECK_FOR_INTERRUPTS();
	return order != 0 ? order : key_compare(&set->type, set->keys[a->number], set->keys[b->number]);
}

/* All the counters, best first: by weight, or by what the cuts have left of it. */
static Candidate *
rank_counters(const TopN *top, bool after_cuts)
{
	Candidate *ranking = palloc(top->keys->count * sizeof(Candidate));

	for (int i = 0; i < top->keys->count; i++)
		ranking[i] = (Candidate){
			i, minus(top->counters[i].weight, after_cuts ? top->counters[i].cut : NULL)};
	qsort_arg(ranking, top->keys->count, sizeof(Candidate), compare_candidates, top->keys);
	return ranking;
}

static void
drop_counters(TopN *top, const Counter *counters, const Candidate *dropped, int count)
{
	Numeric lowest = int64_to_numeric(0);

	for (int i = 0; i < count; i++)
	{
		const Counter *counter = &counters[dropped[i].number];

		if (compare(counter->weight, lowest) < 0)
			lowest = calculate(numeric_add, counter->weight, NULL);
		pfree(counter->weight);
		if (counter->cut != NULL)
			pfree(counter->cut);
	}
	increase(top, &top->owed, lowest);
}

static void
cut_to_capacity(TopN *top)
{
	Candidate *ranking = rank_counters(top, true);
	Numeric cut = calculate(numeric_larger, ranking[top->capacity].value, NULL);
	KeySet *keys = top->keys;
	Counter *counters = top->counters;
	MemoryContext caller = MemoryContextSwitchTo(top->context);

	top->keys = key_set_create(&keys->type);
	top->counters = palloc(top->room * sizeof(Counter));
	MemoryContextSwitchTo(caller);

	increase(top, &top->cut, cut);
	for (int i = 0; i < top->capacity; i++)
	{
		key_set_add(top->keys, keys->keys[ranking[i].number]);
		top->counters[i] = counters[ranking[i].number];
		increase(top, &top->counters[i].cut, cut);
	}
	drop_counters(top, counters, ranking + top->capacity, keys->count - top->capacity);
	key_set_free(keys);
	pfree(counters);
}

static Counter *
counter_for(TopN *top, Datum key)
{
	int known = top->keys->count;
	int number = key_set_add(top->keys, key);

	if (number == top->room)
	{
		top->room *= 2;
		top->counters = repalloc(top->counters, top->room * sizeof(Counter));
	}
	if (number == known)
		top->counters[number] = (Counter){NULL, NULL};
	return &top->counters[number];
}

void
top_n_add(TopN *top, Datum key, Numeric weight)
{
	increase(top, &counter_for(top, key)->weight, weight);
	if (top->keys->count > 2 * top->capacity)
		cut_to_capacity(top);
}

static Numeric
take_numeric(Bytes *rest)
{
	return DatumGetNumeric(numeric_decode(take_string(rest)));
}

static void
put_numeric(StringInfo to, Numeric number)
{
	put_string(to, bytea_to_bytes(NumericGetDatum(or_zero(number))));
}

void
top_n_merge(TopN *top, Bytes saved)
{
	sketch_require(take_byte(&saved) == FORMAT_TOP_N);

	bool was_cut = take_byte(&saved) != 0;

	if (was_cut)
	{
		increase(top, &top->cut, take_numeric(&saved));
		increase(top, &top->owed, take_numeric(&saved));
	}
	while (saved.length > 0)
	{
		Counter *counter = counter_for(top, take_key(&saved, &top->keys->type));

		increase(top, &counter->weight, take_numeric(&saved));
		if (was_cut)
			increase(top, &counter->cut, take_numeric(&saved));
	}
	if (top->keys->count > 2 * top->capacity)
		cut_to_capacity(top);
}

void
top_n_save(TopN *top, StringInfo to)
{
	if (top->keys->count > top->capacity)
		cut_to_capacity(top);
	appendStringInfoChar(to, FORMAT_TOP_N);
	appendStringInfoChar(to, (char) (top->cut != NULL));
	if (top->cut != NULL)
	{
		put_numeric(to, top->cut);
		put_numeric(to, top->owed);
	}
	for (int i = 0; i < top->keys->count; i++)
	{
		put_key(to, &top->keys->type, top->keys->keys[i]);
		put_numeric(to, top->counters[i].weight);
		if (top->cut != NULL)
			put_numeric(to, top->counters[i].cut);
	}
}

void
top_n_save_one(const KeyType *type, Datum key, Datum weight, StringInfo to)
{
	appendStringInfoChar(to, FORMAT_TOP_N);
	appendStringInfoChar(to, false);
	put_key(to, type, key);
	put_string(to, bytea_to_bytes(weight));
}

void
top_n_pass_on(TopN *top, int n, StringInfo to)
{
	appendStringInfoChar(to, FORMAT_TOP_N_TYPED);
	put_varint(to, n != 0 ? n : top->n);
	put_key_type(to, &top->keys->type);
	top_n_save(top, to);
}

static bool
is_text(Oid type)
{
	return type == TEXTOID || type == VARCHAROID || type == BPCHAROID;
}

bool
top_n_keys_travel(Oid type)
{
	return type_is_integral(type) || is_text(type) || type == UUIDOID || type == NUMERICOID;
}

/* The receive function checks the sign, the scale and every digit. */
static void
check_numeric(Bytes *rest)
{
	Numeric number = take_numeric(rest);
	uint16 header = *(uint16 *) VARDATA(number);

	/* Without the top bit, a word for the weight follows. */
	sketch_require((header & 0x8000) != 0 || VARSIZE_ANY_EXHDR(number) >= 2 * sizeof(uint16));

	Bytes sent = bytea_to_bytes(DirectFunctionCall1(numeric_send, NumericGetDatum(number)));
	StringInfo message = makeStringInfo();

	appendBinaryStringInfo(message, (const char *) sent.data, (int) sent.length);
	DirectFunctionCall3(numeric_recv, PointerGetDatum(message), InvalidOid, Int32GetDatum(-1));
	sketch_require(message->cursor == message->len);
}

static void
check_key(Bytes *rest, Oid type)
{
	if (type == NUMERICOID)
	{
		check_numeric(rest);
		return;
	}

	Bytes key = take_string(rest);

	if (is_text(type))
		pg_verifymbstr((const char *) key.data, (int) key.length, false);
}

void
top_n_check_passed(Bytes passed)
{
	sketch_require(take_byte(&passed) == FORMAT_TOP_N_TYPED);
	take_varint(&passed); /* n */

	Oid type = take_varint(&passed);

	take_varint(&passed); /* the collation */
	sketch_require(top_n_keys_travel(type) && take_byte(&passed) == FORMAT_TOP_N);

	bool was_cut = take_byte(&passed) != 0;

	for (int i = 0; was_cut && i < 2; i++)
		check_numeric(&passed);
	while (passed.length > 0)
	{
		CHECK_FOR_INTERRUPTS();
		check_key(&passed, type);
		check_numeric(&passed);
		if (was_cut)
			check_numeric(&passed);
	}
}

TopEntry *
top_n_entries(const TopN *top, int limit, int *count)
{
	Candidate *ranking = rank_counters(top, false);
	TopEntry *entries = palloc(top->keys->count * sizeof(TopEntry));

	*count = Min(limit, top->keys->count);
	for (int i = 0; i < *count; i++)
	{
		const Counter *counter = &top->counters[ranking[i].number];

		entries[i] = (TopEntry){.key = top->keys->keys[ranking[i].number],
								.weight = counter->weight,
								.error = calculate(numeric_larger, minus(top->cut, counter->cut),
												   minus(NULL, top->owed))};
	}
	return entries;
}
