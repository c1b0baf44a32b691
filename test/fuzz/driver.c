/*
 * driver.c
 *	  libFuzzer inside a backend, so that the decoders meet the server's real types and errors.
 */
#include "postgres.h"

#include "access/xact.h"
#include "storage/fd.h"
#include "utils/builtins.h"
#include "utils/memutils.h"
#include "utils/resowner.h"
#include "utils/varlena.h"

#include "base/compat.h"
#include "base/hash.h"
#include "fuzz.h"

PG_MODULE_MAGIC;
PG_FUNCTION_INFO_V1(fuzz);

extern int LLVMFuzzerRunDriver(int *count, char ***arguments,
							   int (*callback)(const uint8_t *data, size_t size));

static const Target *const targets[] = {&trie_target,		 &trie_io_target, &number_key_target,
										&piece_target,		 &block_target,	  &state_target,
										&intersection_target};

static const Target *target;
static const char *corpus;
static bool may_fail;

Bytes
fenced(Bytes bytes)
{
	return bytes_of(memcpy(palloc(bytes.length), bytes.data, bytes.length), bytes.length);
}

void
expect_no_error(void)
{
	may_fail = false;
}

static void
judge_error(void)
{
	ErrorData *error = CopyErrorData();

	if (!may_fail || error->sqlerrcode == ERRCODE_INTERNAL_ERROR ||
		error->sqlerrcode == ERRCODE_OUT_OF_MEMORY)
		elog(PANIC, "unexpected error: %s", error->message);
	FlushErrorState();
}

static void
run_input(Bytes input, bool may_be_refused)
{
	MemoryContext caller = CurrentMemoryContext;
	MemoryContext context = AllocSetContextCreate(caller, "input", ALLOCSET_DEFAULT_SIZES);
	ResourceOwner owner = CurrentResourceOwner;

	may_fail = may_be_refused;
	BeginInternalSubTransaction(NULL);
	MemoryContextSwitchTo(context);
	PG_TRY();
	{
		target->try_input(input);
	}
	PG_CATCH();
	{
		MemoryContextSwitchTo(context);
		judge_error();
	}
	PG_END_TRY();
	RollbackAndReleaseCurrentSubTransaction();
	CurrentResourceOwner = owner;
	MemoryContextSwitchTo(caller);
	MemoryContextDelete(context);
}

void
add_seed(uint8 variant, Bytes rest)
{
	char *name = psprintf("%s/seed-" UINT64_FORMAT, corpus, digest_bytes(variant, rest));
	FILE *file = AllocateFile(name, PG_BINARY_W);

	expect(file != NULL && fputc(variant, file) != EOF &&
		   fwrite(rest.data, 1, rest.length, file) == rest.length && FreeFile(file) == 0);

	/* A seed that is refused would leave the fuzzer at the door. */
	uint8 *input = palloc(1 + rest.length);

	input[0] = variant;
	memcpy(input + 1, rest.data, rest.length);
	run_input(bytes_of(input, 1 + rest.length), false);
}

static int
try_input(const uint8_t *data, size_t size)
{
	if (size > 0)
		run_input(bytes_of(data, size), true);
	return 0;
}

/* fuzz(target, corpus directory, libFuzzer's options with commas) ends the process. */
PGDLLEXPORT Datum
fuzz(PG_FUNCTION_ARGS)
{
	char *name = text_to_cstring(PG_GETARG_TEXT_PP(0));
	List *words;

	corpus = text_to_cstring(PG_GETARG_TEXT_PP(1));
	SplitGUCList(psprintf("fuzz,%s", text_to_cstring(PG_GETARG_TEXT_PP(2))), ',', &words);
	for (size_t i = 0; i < lengthof(targets); i++)
		if (strcmp(targets[i]->name, name) == 0)
			target = targets[i];
	if (target == NULL)
		elog(FATAL, "unrecognized target \"%s\"", name);

	char **arguments = palloc0((list_length(words) + 2) * sizeof(char *));
	int count = 0;

	foreach_ptr(char, word, words)
		arguments[count++] = word;
	arguments[count++] = pstrdup(corpus);
	target->set_up();
	exit(LLVMFuzzerRunDriver(&count, &arguments, try_input));
}
