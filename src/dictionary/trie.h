/*
 * trie.h
 *	  An immutable, path-compressed trie that numbers byte strings from 0 in byte order.
 */
#ifndef CUBOID_TRIE_H
#define CUBOID_TRIE_H

#include "lib/stringinfo.h"

#include "base/bytes.h"

typedef struct TrieBuilder TrieBuilder;

/* Lives in the current memory context.  Values are copied, and must arrive strictly ascending. */
extern TrieBuilder *trie_builder_create(void);
extern void trie_builder_add(TrieBuilder *builder, Bytes value);

/* About how long the stored form would be, without the last value. */
extern size_t trie_builder_size(const TrieBuilder *builder);

/* How many first bytes the last value has in common with one that sorts after it. */
extern size_t trie_builder_shared(const TrieBuilder *builder, Bytes value);

/* Appends the stored form to "out", and frees the builder. */
extern void trie_builder_finish(TrieBuilder *builder, StringInfo out);

/*
 * The rest read the stored form in place, at any alignment.  They check every offset that they
 * follow, so damaged bytes raise ERRCODE_DATA_CORRUPTED and are never read past their end.
 */
extern uint32 trie_count(Bytes trie);

/* How many values sort before "value"; that is its id when *found. */
extern uint32 trie_rank(Bytes trie, Bytes value, bool *found);

/* Appends the value with this id to "out". */
extern void trie_value(Bytes trie, uint32 id, StringInfo out);

#endif
