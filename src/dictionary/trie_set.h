/*
 * trie_set.h
 *	  Making a trie of values that come in any order and any number of times.
 */
#ifndef CUBOID_TRIE_SET_H
#define CUBOID_TRIE_SET_H

#include "dictionary/trie.h"

typedef struct TrieSet TrieSet;

/* Holds one copy of each distinct value, in "context". */
extern TrieSet *trie_set_create(MemoryContext context);
extern void trie_set_add(TrieSet *set, Bytes value);

/* Appends the trie of the values so far to "out"; more may be added afterwards. */
extern void trie_set_write(TrieSet *set, StringInfo out);

/* Appends the trie of the values of two tries to "out". */
extern void trie_union(Bytes a, Bytes b, StringInfo out);

#endif
