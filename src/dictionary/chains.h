/*
 * chains.h
 *	  Sorting the pieces of a dictionary by how a value is sought in them.
 *
 * A chain is pieces that do not overlap, by ascending value, so bisection finds the one to try. The
 * runs are a chain.  Any other piece joins the first of two more chains that has room for it, or
 * else is a stray.  So a dictionary that is built at once, or whose values grow with time, has few
 * strays or none, while random values make a stray of almost every piece.
 *
 * The hash index has entries for the values of the strays, so this rule is part of the stored
 * format.  It depends on earlier pieces alone: a piece is a stray in every version or in none.
 */
#ifndef CUBOID_CHAINS_H
#define CUBOID_CHAINS_H

#include "nodes/pg_list.h"

#include "dictionary/piece.h"

#define CHAIN_COUNT 3

typedef struct Chains
{
	List *chains[CHAIN_COUNT];
	List *strays; /* by ascending code */
	Bytes lowest; /* of any stray */
	Bytes highest;
} Chains;

/* The pieces ascend by code. */
extern Chains chains_create(Piece *pieces, int count);

/* The piece of a chain whose bounds hold the value, or NULL. */
extern Piece *chain_search(const List *chain, Bytes value);

#endif
