/*
 * facts.c
 *	  Sorting needs by their fact tables, and sampling those.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "utils/lsyscache.h"

#include "advice/facts.h"
#include "advice/refusal.h"
#include "base/compat.h"
#include "base/recover.h"
#include "base/sizes.h"
#include "changes/indexes.h"
#include "query/expr.h"
#include "rewrite/offer.h"

typedef struct Sampling
{
	Fact *fact;
	MemoryContext context; /* NULL if the sample is not to be kept */
} Sampling;

static List *
add_need(List *facts, Need *need)
{
	Fact *home = NULL;
	int *numbers = NULL;

	foreach_ptr(Fact, fact, facts)
		if (home == NULL && (numbers = sources_merge(&fact->sources, need->sources)) != NULL)
			home = fact;
	if (home == NULL)
	{
		facts = lappend(facts, home = palloc0(sizeof(Fact)));
		numbers = sources_merge(&home->sources, need->sources);
	}
	need_renumber(need, numbers);
	home->needs = lappend(home->needs, need);
	return facts;
}

static void
draw_sample(void *argument)
{
	Sampling *sampling = argument;

	if (sampling->context != NULL)
		MemoryContextSwitchTo(sampling->context);
	fact_sample(sampling->fact);
}

static SourceSet
sources_joined(const List *needs)
{
	SourceSet joined = 0;

	foreach_ptr(Need, need, needs)
		joined |= need->joined;
	return joined;
}

static ErrorData *
try_sampling(Fact *fact, MemoryContext context)
{
	fact->joined = sources_joined(fact->needs);
	return run_recoverably(draw_sample, &(Sampling){fact, context});
}

static void
refuse_unsampled(List **refusals, const Need *need, const ErrorData *error)
{
	refuse_need(refusals, need, psprintf("could not sample it: %s", error->message));
}

/* One query's expression may fail on some row, or its lookup be forbidden, and spoil the sample. */
static bool
sample_what_works(Fact *fact, List **refusals)
{
	List *sound = NIL;

	if (try_sampling(fact, CurrentMemoryContext) == NULL)
		return true;
	foreach_ptr(Need, need, fact->needs)
	{
		ErrorData *error = try_sampling(&(Fact){fact->sources, .needs = list_make1(need)}, NULL);

		if (error != NULL)
			refuse_unsampled(refusals, need, error);
		else
			sound = lappend(sound, need);
	}
	fact->needs = sound;

	ErrorData *error = sound != NIL ? try_sampling(fact, CurrentMemoryContext) : NULL;

	foreach_ptr(Need, need, error != NULL ? sound : NIL)
		refuse_unsampled(refusals, need, error);
	return sound != NIL && error == NULL;
}

List *
facts_gather(List *needs, List **refusals)
{
	List *facts = NIL;
	List *sampled = NIL;

	foreach_ptr(Need, need, needs)
	{
		CHECK_FOR_INTERRUPTS();
		facts = add_need(facts, need);
	}
	foreach_ptr(Fact, fact, facts)
		if (sample_what_works(fact, refusals))
			sampled = lappend(sampled, fact);
	return sampled;
}

double
facts_table_bytes(const List *facts)
{
	List *tables = NIL;
	double bytes = 0;

	foreach_ptr(Fact, fact, facts)
	{
		foreach_ptr(ProposedSource, source, fact->sources)
			tables = list_append_unique_oid(tables, source->relid);
		foreach_ptr(Need, need, fact->needs)
			tables = list_concat_unique_oid(tables, need->others);
	}
	foreach_oid(relid, tables)
		bytes += (double) table_pages(relid) * BLCKSZ;
	return bytes;
}

static bool
has_key_of(const Form *form, const ProposedSource *lookup)
{
	foreach_node(OpExpr, key, lookup->keys)
	{
		Var *column = copyObjectImpl(strip_relabeling(lsecond(key->args)));

		column->varno = FACT_SOURCE + 1;
		if (!list_member(form->dimensions, column))
			return false;
	}
	return lookup->keys != NIL && lookup->relid == source_table(form->fact->sources, FACT_SOURCE);
}

/* A cube with a lookup's key can serve that lookup's joins, by reading all of the fact table. */
static const char *
lookup_objection(const Form *form, const List *facts)
{
	foreach_ptr(Fact, fact, facts)
		foreach_ptr(ProposedSource, lookup, fact->sources)
			if (has_key_of(form, lookup) && fact != form->fact)
				return psprintf("it is a lookup of \"%s\", and the cube would have a cell for each "
								"of its rows",
								get_rel_name(source_table(fact->sources, FACT_SOURCE)));
	return NULL;
}

static const char *
index_objection(const Form *form)
{
	StarSample *sample = form->fact->sample;
	Source table = {.relid = source_table(form->fact->sources, FACT_SOURCE)};

	foreach_node(Var, column, form->need->sought)
		if (leads_an_index(&(Model){.source_count = 1, .sources = &table}, column) &&
			index_beats_cube(sample_rows_per_value(sample, sample_column(sample, column)),
							 form->fact->rows))
			return psprintf("an index on \"%s\" finds its few rows",
							get_attname(table.relid, column->varattno, false));
	return NULL;
}

const char *
form_objection(const Form *form, const List *facts)
{
	const char *objection = lookup_objection(form, facts);

	return objection != NULL ? objection : index_objection(form);
}
