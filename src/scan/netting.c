/*
 * netting.c
 *	  Taking the rows that have left out of a scan's totals.
 */
#include "postgres.h"

#include "base/compat.h"
#include "changes/flat_row.h"
#include "measure/distinct.h"
#include "measure/extent.h"
#include "measure/slot.h"
#include "scan/netting.h"

#define ANY_GROUP PG_UINT32_MAX

/* A slot of a removed cell that could not be subtracted. */
typedef struct Doubt
{
	uint32 group;
	int slot;
	uint64 word;
	Range hole;
} Doubt;

struct Netting
{
	ScanContext *scan;
	const SlotLayout *layout;
	MemoryContext context;
	List *doubts;
	int64 *extents; /* of all stored parts together */

	/* Sets of codes, by slot. */
	CodeBitmap **left; /* in the piece that is being read */
	CodeBitmap **logged;
	CodeBitmap ***masks; /* by usable segment; NULL while they are the log's */
	const StoredPart *part;
};

static CodeBitmap **
no_sets(const Netting *netting)
{
	return MemoryContextAllocZero(netting->context, netting->layout->count * sizeof(CodeBitmap *));
}

Netting *
netting_create(ScanContext *scan)
{
	Netting *netting = palloc(sizeof(Netting));

	*netting = (Netting){scan, &scan->cube->model->layout, .context = CurrentMemoryContext};
	netting->extents = palloc0(netting->layout->count * sizeof(int64));
	foreach_ptr(StoredPart, part, scan->coverage->stored)
		extents_add(netting->layout, netting->extents, part->segment->slot_extents);
	netting->left = no_sets(netting);
	netting->logged = no_sets(netting);
	netting->masks = palloc0(list_length(scan->coverage->focus->usable) * sizeof(CodeBitmap **));
	return netting;
}

static Range
hole_of_row(const Netting *netting, const FlatRow *row)
{
	const Coverage *coverage = netting->scan->coverage;
	List *usable = coverage->focus->usable;
	const Segment *segment = list_nth(usable, segment_holding(usable, row->position));

	return coverage->locator != NULL ? hole_at(coverage->locator, segment->range, row->position)
									 : segment->range;
}

static Range
hole_of_cell(const Netting *netting, Origin origin, uint32 cell)
{
	if (origin.part == NULL)
		return hole_of_row(netting, origin.rows[cell]);
	return origin.located != NULL ? hole_of_code(netting->scan->coverage->locator,
												 origin.part->segment->range, origin.located[cell])
								  : origin.part->segment->range;
}

static void
add_doubt(Netting *netting, Doubt doubt)
{
	netting->doubts =
		lappend(netting->doubts, memcpy(palloc(sizeof(doubt)), &doubt, sizeof(doubt)));
}

void
netting_doubt_row(Netting *netting, const FlatRow *row)
{
	MemoryContext caller = MemoryContextSwitchTo(netting->context);

	add_doubt(netting, (Doubt){ANY_GROUP, .hole = hole_of_row(netting, row)});
	MemoryContextSwitchTo(caller);
}

static bool
is_struck_out(const Netting *netting, int slot, Origin origin)
{
	return slot_holds_sets(netting->layout, slot) &&
		   (origin.part == NULL ||
			(origin.part->correction->lost_sets & set_bit_of(netting->layout->owners[slot])) == 0);
}

void
netting_remove(Netting *netting, Totals *totals, const Cells *cells, const uint32 *rows, int count,
			   Origin origin)
{
	MemoryContext caller = MemoryContextSwitchTo(netting->context);
	uint32 groups[BATCH_CELLS];

	totals_subtract(totals, cells, rows, count, groups);
	for (int slot = 0; slot < netting->layout->count; slot++)
	{
		const uint64 *words = cells->words[slot];

		if (words == NULL || !slot_may_doubt(netting->layout, slot))
			continue;

		bool strikes_out = is_struck_out(netting, slot, origin);
		uint64 harmless =
			slot_holds_digits(netting->layout, slot) ? fewest_digits(netting->extents[slot]) : 0;

		for (int i = 0; i < count; i++)
		{
			uint64 word = words[rows[i]];

			if (word != 0 && strikes_out)
				netting->left[slot] = bitmap_merge(netting->left[slot], word_to_state(word), NULL);
			else if (word > harmless)
				add_doubt(netting,
						  (Doubt){groups[i], slot, word, hole_of_cell(netting, origin, rows[i])});
		}
	}
	MemoryContextSwitchTo(caller);
}

CodeBitmap *
netting_logged_codes(const Netting *netting, int slot)
{
	Assert(netting->part == NULL);
	return netting->left[slot];
}

/* A segment's masks start as copies of the log's. */
static CodeBitmap **
own_masks(Netting *netting, int owner)
{
	if (netting->masks[owner] != NULL)
		return netting->masks[owner];

	CodeBitmap **masks = no_sets(netting);

	for (int slot = 0; slot < netting->layout->count; slot++)
		if (netting->logged[slot] != NULL)
			masks[slot] = mask_add(NULL, netting->logged[slot]);
	return netting->masks[owner] = masks;
}

static void
end_piece(Netting *netting)
{
	MemoryContext caller = MemoryContextSwitchTo(netting->context);

	for (int slot = 0; slot < netting->layout->count; slot++)
	{
		if (netting->left[slot] == NULL)
			continue;

		CodeBitmap **masks =
			netting->part != NULL ? own_masks(netting, netting->part->owner) : netting->logged;

		masks[slot] = mask_add(masks[slot], netting->left[slot]);
		netting->left[slot] = NULL;
	}
	MemoryContextSwitchTo(caller);
}

CodeBitmap *const *
netting_masks(Netting *netting, const StoredPart *part)
{
	if (netting->part == NULL || netting->part->segment != part->segment)
		end_piece(netting);
	netting->part = part;
	return netting->masks[part->owner] != NULL ? netting->masks[part->owner] : netting->logged;
}

static bool
is_dispelled(const Netting *netting, const Doubt *doubt, const Totals *totals, bool complete)
{
	if (doubt->group == ANY_GROUP)
		return false;
	return (complete && totals_word(totals, ROWS_SLOT, doubt->group) == 0) ||
		   (netting->layout->kinds[doubt->slot] == SLOT_MAX &&
			doubt->word < totals_word(totals, doubt->slot, doubt->group));
}

bool
netting_settle(Netting *netting, const Totals *totals, bool complete, bool last_try,
			   Caution *caution)
{
	List *holes = NIL;
	bool is_settled = true;

	foreach_ptr(Doubt, doubt, netting->doubts)
	{
		bool stands = !is_dispelled(netting, doubt, totals, complete);

		is_settled &= !stands;
		if (stands || last_try)
			holes = lappend(holes, &doubt->hole);
	}
	if (is_settled)
		return true;

	/* The first try spares itself the finer cuboids that tell where a cell lies. */
	if (caution->locates)
		caution->holes = holes_unite(caution->holes, holes, netting->scan->coverage->focus->usable);
	caution->locates = true;
	return false;
}
