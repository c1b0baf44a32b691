/*
 * recommend.c
 *	  Cubes for a list of queries, within a budget.
 *
 *	texts -> needs (survey.c) -> a sample of each fact table (facts.c) -> forms (form.c)
 *		  -> designs (packing.c) -> calls (creation.c)
 *
 * Cubes that serve any constants come first.  A need that none of them meets may still get a cube
 * of just the rows that it asks for.
 */
#include "postgres.h"

#include <math.h>

#include "miscadmin.h"
#include "utils/builtins.h"
#include "utils/fmgrprotos.h"

#include "advice/facts.h"
#include "advice/packing.h"
#include "advice/prices.h"
#include "advice/recommend.h"
#include "advice/survey.h"
#include "base/compat.h"
#include "base/recover.h"
#include "base/sizes.h"
#include "catalog/cube.h"

/* Tables with fewer rows, as in a developer's database, say nothing of how they will grow. */
#define TELLING_ROWS 5000

/* The least default budget. */
#define SMALL_BUDGET (1024.0 * 1024)

/* Shares of the budget: what is planned, given that sizes are estimates; and for general cubes. */
#define PLANNED_SHARE 0.9
#define GENERAL_SHARE 0.75

/* A cube's size as a multiple of its base cuboid, where there is room for queries yet to come. */
#define ROOMY_MULTIPLE 3

/* More cubes cost planning and upkeep, so narrower ones must be this much better. */
#define NARROWER_MARGIN 1.15

/* The work grows with the square of the needs, so only so many of the slowest are considered. */
#define MAX_NEEDS 500

typedef struct Advisor
{
	MemoryContext context;
	const List *queries;
	int current; /* the query being read */
	List *needs;
	List *refusals;
	List *facts;
	Packing packing;
} Advisor;

static void
read_query(void *argument)
{
	Advisor *advisor = argument;
	const WeightedQuery *query = list_nth(advisor->queries, advisor->current);

	MemoryContextSwitchTo(advisor->context);
	if (query->text != NULL)
		survey_query(query->text, advisor->current, &advisor->needs, &advisor->refusals);
}

static void
read_queries(Advisor *advisor)
{
	for (; advisor->current < list_length(advisor->queries); advisor->current++)
	{
		CHECK_FOR_INTERRUPTS();

		ErrorData *error = run_recoverably(read_query, advisor);

		if (error != NULL)
			refuse_query(&advisor->refusals, advisor->current, error->message);
	}
}

/* A query's measured time is divided among its levels as their estimates are. */
static void
weigh_needs(const Advisor *advisor, List *forms)
{
	double *estimates = palloc0(list_length(advisor->queries) * sizeof(double));

	foreach_ptr(Form, form, forms)
		estimates[form->need->query] += table_time(form);
	foreach_ptr(Need, need, advisor->needs)
	{
		const WeightedQuery *query = list_nth(advisor->queries, need->query);

		need->weight = query->calls;
		if (query->milliseconds > 0 && estimates[need->query] > 0)
			need->weight *= query->milliseconds / estimates[need->query];
	}
}

static int
heaviest_first(const ListCell *a, const ListCell *b)
{
	const Need *first = lfirst(a);
	const Need *second = lfirst(b);

	if (first->weight == second->weight)
		return first->query - second->query;
	return first->weight < second->weight ? 1 : -1;
}

/* Before any sample is drawn, the size of the fact table must stand for an unknown time. */
static void
keep_heaviest_needs(Advisor *advisor)
{
	if (list_length(advisor->needs) <= MAX_NEEDS)
		return;
	foreach_ptr(Need, need, advisor->needs)
	{
		const WeightedQuery *query = list_nth(advisor->queries, need->query);

		need->weight = query->calls * (query->milliseconds > 0
										   ? query->milliseconds
										   : scan_time(source_table(need->sources, FACT_SOURCE)));
	}
	list_sort(advisor->needs, heaviest_first);
	foreach_ptr(Need, need, list_copy_tail(advisor->needs, MAX_NEEDS))
		refuse_need(&advisor->refusals, need, "too many other queries take more time");
	advisor->needs = list_truncate(advisor->needs, MAX_NEEDS);
}

static List *
general_forms(Advisor *advisor)
{
	List *forms = NIL;

	foreach_ptr(Fact, fact, advisor->facts)
	{
		foreach_ptr(Need, need, fact->needs)
		{
			CHECK_FOR_INTERRUPTS();
			forms = lappend(forms, form_create(fact, need, false));
		}
	}
	weigh_needs(advisor, forms);
	return forms;
}

static List *
without_objections(Advisor *advisor, List *forms)
{
	List *kept = NIL;

	foreach_ptr(Form, form, forms)
	{
		const char *objection = form_objection(form, advisor->facts);

		if (objection != NULL)
			refuse_need(&advisor->refusals, form->need, objection);
		else
			kept = lappend(kept, form);
	}
	return kept;
}

static const char *
why_left(const Advisor *advisor, const Form *form)
{
	const Design *alone = design_add(NULL, form, MAX_DIMENSIONS);

	if (alone->serves_all || advisor->packing.takes_all)
		return psprintf("the budget has no room for a cube of about %s",
						size_text((int64) packed_bytes(&advisor->packing, alone)));
	if (form->fact->rows < TELLING_ROWS)
		return "the table is too small to gain from one";
	if (is_found_by_index(form))
		return "an index finds its few rows";
	return form->other_pages > form->pages
			   ? "most of the work is in tables that are not joined to it by a unique key"
			   : "too few of its rows would share a cell";
}

static double
total_merit(const Packing *packing)
{
	double merit = 0;

	foreach_ptr(Design, design, packing->designs)
		merit += design->merit;
	return merit;
}

/* Narrow cubes are faster, and wide ones store less twice.  Returns the forms that are left. */
static List *
pack_general_forms(Advisor *advisor, List *forms, double budget)
{
	static const int WIDTHS[] = {20, 12, 8};
	List *left = NIL;

	if (advisor->packing.takes_all)
		return pack_forms(&advisor->packing, forms, budget);
	for (size_t i = 0; i < lengthof(WIDTHS); i++)
	{
		Packing packing = {.width = WIDTHS[i]};
		List *rest = pack_forms(&packing, forms, budget);

		if (i > 0 && total_merit(&packing) <= NARROWER_MARGIN * total_merit(&advisor->packing))
			continue;
		advisor->packing = packing;
		left = rest;
	}
	return left;
}

static void
choose_designs(Advisor *advisor, double budget)
{
	List *forms = without_objections(advisor, general_forms(advisor));
	List *last = NIL;

	foreach_ptr(Form, form, pack_general_forms(advisor, forms, GENERAL_SHARE * budget))
		last = lappend(last, form->need->filter != NIL ? form_create(form->fact, form->need, true)
													   : form);
	foreach_ptr(Form, form, pack_forms(&advisor->packing, last, PLANNED_SHARE * budget))
		refuse_need(&advisor->refusals, form->need, why_left(advisor, form));
}

/* The option "budget".  Each cube may grow by the same share, for cuboids that a build chooses. */
static double
size_multiple(const Design *design, double growth)
{
	double multiple = design->cuboid_bytes * growth / design->base_bytes;

	return Max(floor(10 * Min(multiple, ROOMY_MULTIPLE)) / 10, 1);
}

static AdvisedCube *
advised_cube(const Advisor *advisor, const Design *design, double multiple, List **names)
{
	AdvisedCube *cube = palloc(sizeof(AdvisedCube));

	*cube =
		(AdvisedCube){design_creation(design, multiple, names),
					  source_table(design->fact->sources, FACT_SOURCE), .time_saved = design->saved,
					  .bytes = packed_bytes(&advisor->packing, design) +
							   Max(multiple * design->base_bytes - design->cuboid_bytes, 0)};
	foreach_ptr(Form, form, design->forms)
		cube->queries = list_append_unique_int(cube->queries, form->need->query);
	list_sort(cube->queries, list_int_cmp);
	return cube;
}

static bool
are_all_small(const List *facts)
{
	foreach_ptr(Fact, fact, facts)
		if (fact->rows >= TELLING_ROWS)
			return false;
	return true;
}

Advice
advise_cubes(const List *queries, int64 budget)
{
	Advisor advisor = {CurrentMemoryContext, .queries = queries};
	List *names = NIL;
	List *cubes = NIL;

	read_queries(&advisor);
	keep_heaviest_needs(&advisor);
	advisor.facts = facts_gather(advisor.needs, &advisor.refusals);
	advisor.packing = (Packing){are_all_small(advisor.facts), .width = MAX_DIMENSIONS};

	double tables = facts_table_bytes(advisor.facts);
	double room = budget != DEFAULT_BUDGET ? (double) budget : Max(tables, SMALL_BUDGET);
	bool has_sizes = budget != DEFAULT_BUDGET || !advisor.packing.takes_all;

	choose_designs(&advisor, room);
	foreach_ptr(Cube, cube, cubes_all())
		names = lappend(names, cube->name);
	foreach_ptr(Design, design, advisor.packing.designs)
	{
		double growth = Max(GENERAL_SHARE * room / advisor.packing.bytes, 1);

		cubes = lappend(cubes, advised_cube(&advisor, design,
											has_sizes ? size_multiple(design, growth) : 0, &names));
	}
	return (Advice){cubes, advisor.refusals};
}
