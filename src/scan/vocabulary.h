/*
 * vocabulary.h
 *	  A dictionary, with further codes for values that only source rows have.
 */
#ifndef CUBOID_VOCABULARY_H
#define CUBOID_VOCABULARY_H

#include "dictionary/dictionary.h"
#include "dictionary/value_table.h"

typedef struct Vocabulary
{
	Dictionary dictionary;
	MemoryContext context;
	ValueTable *extra;	   /* numbered on from the dictionary's last code */
	struct Issuer *issuer; /* of its tokens, once it has any */
} Vocabulary;

/* It grows in the current memory context. */
static inline Vocabulary
vocabulary_of(Dictionary dictionary)
{
	return (Vocabulary){.dictionary = dictionary, .context = CurrentMemoryContext};
}

static inline uint32
vocabulary_code(Vocabulary *vocabulary, Datum value)
{
	uint64 scratch;
	Bytes bytes = codec_encode(&vocabulary->dictionary.codec, value, &scratch);
	uint32 code = dictionary_find(&vocabulary->dictionary, bytes);

	if (code != NULL_CODE)
		return code;
	if (vocabulary->extra == NULL)
	{
		MemoryContext caller = MemoryContextSwitchTo(vocabulary->context);

		vocabulary->extra = value_table_create();
		MemoryContextSwitchTo(caller);
	}
	return vocabulary->dictionary.code_limit - 1 + value_table_add(vocabulary->extra, bytes);
}

static inline Datum
vocabulary_value(Vocabulary *vocabulary, uint32 code, bool *isnull)
{
	Dictionary *dictionary = &vocabulary->dictionary;

	*isnull = code == NULL_CODE;
	if (*isnull)
		return 0;
	if (code < dictionary->code_limit || vocabulary->extra == NULL)
		return dictionary_value(dictionary, code);
	return codec_decode(&dictionary->codec,
						value_table_get(vocabulary->extra, code - dictionary->code_limit + 1));
}

#endif
