/*
 * packing.c
 *	  Choosing forms, and putting them in cubes, within a budget.
 *
 * Each step takes the form and the place, a cube so far or a new one, that save the most time for
 * each byte that they add.  A form that shares dimensions and measures with a cube adds few.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "utils/memutils.h"

#include "advice/packing.h"
#include "base/compat.h"

/* The tables and indexes of an empty cube. */
#define EMPTY_CUBE_BYTES (128.0 * 1024)

/* Each cube is built, kept current and tried by the planner.  That counts as so many bytes. */
#define UPKEEP_BYTES_PER_ROW 2

/* What a form would add to one design, or as a new one. */
typedef struct Step
{
	int design; /* its place, or -1 */
	bool is_possible;
	double bytes;
	double merit;
} Step;

typedef struct Candidate
{
	Form *form;
	List *steps; /* for a new design, and then for each that exists */
} Candidate;

double
packed_bytes(const Packing *packing, const Design *design)
{
	return design->bytes + (packing->takes_all ? 0 : EMPTY_CUBE_BYTES);
}

static Design *
design_after(const Packing *packing, const Form *form, int place)
{
	return design_add(place >= 0 ? list_nth(packing->designs, place) : NULL, form, packing->width);
}

static Step
step_for(const Packing *packing, const Form *form, int place)
{
	const Design *before = place >= 0 ? list_nth(packing->designs, place) : NULL;
	const Design *after = design_after(packing, form, place);

	if (after == NULL || !(after->serves_all || packing->takes_all))
		return (Step){.design = place};

	double bytes =
		packed_bytes(packing, after) - (before != NULL ? packed_bytes(packing, before) : 0);
	double saved = after->saved - (before != NULL ? before->saved : 0);
	double upkeep = before != NULL ? 0 : UPKEEP_BYTES_PER_ROW * form->fact->rows;

	if (packing->takes_all)
		return (Step){place, true, bytes, .merit = before != NULL};
	return (Step){place, saved > 0, bytes, saved / (Max(bytes, 0) + upkeep + BLCKSZ)};
}

/* Works out anew what each candidate would add at one place, which may be a new one. */
static void
reconsider(const Packing *packing, List *candidates, int place)
{
	MemoryContext scratch =
		AllocSetContextCreate(CurrentMemoryContext, "cuboid design", ALLOCSET_DEFAULT_SIZES);

	foreach_ptr(Candidate, candidate, candidates)
	{
		CHECK_FOR_INTERRUPTS();
		if (place + 1 == list_length(candidate->steps))
			candidate->steps = lappend(candidate->steps, palloc(sizeof(Step)));

		MemoryContext caller = MemoryContextSwitchTo(scratch);

		*(Step *) list_nth(candidate->steps, place + 1) = step_for(packing, candidate->form, place);
		MemoryContextSwitchTo(caller);
		MemoryContextReset(scratch);
	}
	MemoryContextDelete(scratch);
}

/* NULL if none fits. */
static Candidate *
best_candidate(List *candidates, double room, Step *best)
{
	Candidate *chosen = NULL;

	foreach_ptr(Candidate, candidate, candidates)
	{
		foreach_ptr(Step, step, candidate->steps)
		{
			if (!step->is_possible || step->bytes > room ||
				(chosen != NULL && step->merit <= best->merit))
				continue;
			chosen = candidate;
			*best = *step;
		}
	}
	return chosen;
}

/* Returns the place of the design that has changed. */
static int
take_step(Packing *packing, const Form *form, Step step)
{
	Design *design = design_after(packing, form, step.design);

	packing->bytes += step.bytes;
	if (step.design >= 0)
	{
		lfirst(list_nth_cell(packing->designs, step.design)) = design;
		return step.design;
	}
	packing->designs = lappend(packing->designs, design);
	return list_length(packing->designs) - 1;
}

List *
pack_forms(Packing *packing, List *forms, double budget)
{
	List *candidates = NIL;
	Candidate *chosen;
	Step step = {0};

	foreach_ptr(Form, form, forms)
	{
		candidates = lappend(candidates, palloc0(sizeof(Candidate)));
		((Candidate *) llast(candidates))->form = form;
	}
	for (int place = -1; place < list_length(packing->designs); place++)
		reconsider(packing, candidates, place);
	forms = list_copy(forms);
	while ((chosen = best_candidate(candidates, budget - packing->bytes, &step)) != NULL)
	{
		candidates = list_delete_ptr(candidates, chosen);
		forms = list_delete_ptr(forms, chosen->form);
		reconsider(packing, candidates, take_step(packing, chosen->form, step));
	}
	return forms;
}
