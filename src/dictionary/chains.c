/*
 * chains.c
 *	  Sorting the pieces of a dictionary by how a value is sought in them.
 */
#include "postgres.h"

#include "dictionary/chains.h"

#define RUN_CHAIN 0

/* A smaller piece only joins a chain at its end.  They can be so many that inserting is slow. */
#define MIN_INSERTED_VALUES 256

static inline Piece *
piece_at(const List *chain, int position)
{
	return list_nth(chain, position);
}

/* How many of its pieces lie wholly below the value. */
static inline int
count_below(const List *chain, Bytes value)
{
	int count = 0;

	for (int end = list_length(chain); count < end;)
	{
		int middle = count + (end - count) / 2;

		if (bytes_compare(piece_at(chain, middle)->high, value) < 0)
			count = middle + 1;
		else
			end = middle;
	}
	return count;
}

Piece *
chain_search(const List *chain, Bytes value)
{
	int position = count_below(chain, value);

	if (position == list_length(chain) || bytes_compare(value, piece_at(chain, position)->low) < 0)
		return NULL;
	return piece_at(chain, position);
}

static bool
try_to_join(List **chain, Piece *piece)
{
	int position = count_below(*chain, piece->low);

	if (position < list_length(*chain) &&
		(piece->count < MIN_INSERTED_VALUES ||
		 bytes_compare(piece->high, piece_at(*chain, position)->low) >= 0))
		return false;
	*chain = list_insert_nth(*chain, position, piece);
	return true;
}

static void
add_trie(Chains *chains, Piece *piece)
{
	for (int chain = RUN_CHAIN + 1; chain < CHAIN_COUNT; chain++)
		if (try_to_join(&chains->chains[chain], piece))
			return;
	if (chains->strays == NIL || bytes_compare(piece->low, chains->lowest) < 0)
		chains->lowest = piece->low;
	if (chains->strays == NIL || bytes_compare(piece->high, chains->highest) > 0)
		chains->highest = piece->high;
	chains->strays = lappend(chains->strays, piece);
}

static int
by_low_value(const ListCell *a, const ListCell *b)
{
	return bytes_compare(((const Piece *) lfirst(a))->low, ((const Piece *) lfirst(b))->low);
}

Chains
chains_create(Piece *pieces, int count)
{
	Chains chains = {0};

	/* Runs cannot overlap, since each has every value between its bounds. */
	for (Piece *piece = pieces; piece < pieces + count; piece++)
	{
		if (piece->is_run)
			chains.chains[RUN_CHAIN] = lappend(chains.chains[RUN_CHAIN], piece);
		else
			add_trie(&chains, piece);
	}
	list_sort(chains.chains[RUN_CHAIN], by_low_value);
	return chains;
}
