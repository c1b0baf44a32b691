/*
 * trie_datum.h
 *	  Tries as SQL values: a varlena that holds the stored form.
 *
 * "type" is the type of the values, TEXTOID or NUMERICOID.
 */
#ifndef CUBOID_TRIE_DATUM_H
#define CUBOID_TRIE_DATUM_H

#include "catalog/pg_type_d.h"
#include "fmgr.h"

#include "dictionary/trie_set.h"

/* The bytes that stand for a value in a trie.  They may point into the value. */
extern Bytes trie_key(Datum value, Oid type);

/* The value with this id.  "scratch" is overwritten. */
extern Datum trie_value_datum(Bytes trie, uint32 id, Oid type, StringInfo scratch);

extern Datum trie_datum_from_set(TrieSet *set);
extern Datum trie_datum_union(Bytes a, Bytes b);

/* Detoasts into the current memory context. */
extern Bytes trie_from_datum(Datum datum);

/*
 * The same for a function that is called again and again on a few tries, which are kept in its
 * fn_extra.  The result is good until the next call with this "function".
 */
extern Bytes trie_from_datum_cached(Datum datum, FmgrInfo *function);

#endif
