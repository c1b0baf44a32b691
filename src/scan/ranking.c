/*
 * ranking.c
 *	  Leaving out the groups that cannot be among the best, before anything of them is decoded.
 *
 * A group's score is an integer that is greater for an earlier one, and equal only in a tie.  A
 * group whose value has no such integer is kept.
 */
#include "postgres.h"

#include "lib/binaryheap.h"
#include "miscadmin.h"

#include "scan/ranking.h"

#define NULL_LAST PG_INT64_MIN
#define UNSCORED PG_INT64_MAX

struct Ranking
{
	const Finish *finish;
	const Measure *measure; /* NULL for the number of rows */
	bool descends;
	binaryheap *best; /* the scores so far, with the worst on top */
	int64 bar;		  /* that one, once there are enough */
};

static const Measure *
measure_of(const Model *model, const ScanColumn *column)
{
	return column->kind == SCAN_MEASURE ? list_nth(model->measures, column->number) : NULL;
}

bool
column_has_ranks(const Model *model, const ScanColumn *column)
{
	const Measure *measure = measure_of(model, column);

	return measure != NULL ? measure->kind == &count_measure || measure->kind->rank != NULL
						   : column->kind == SCAN_ROWS;
}

static int
compare_scores(Datum a, Datum b, void *unused)
{
	return (DatumGetInt64(a) < DatumGetInt64(b)) - (DatumGetInt64(a) > DatumGetInt64(b));
}

Ranking *
ranking_create(const Model *model, const ScanRequest *request, const Finish *finish)
{
	Ranking *ranking = palloc(sizeof(Ranking));

	*ranking = (Ranking){
		finish, measure_of(model, list_nth(request->columns, clause_position(finish->best_by))),
		clause_descends(finish->best_by),
		binaryheap_allocate((int) finish->best_count, compare_scores, NULL), NULL_LAST};
	return ranking;
}

static inline int64
score_of(const Ranking *ranking, const Totals *totals, uint32 group)
{
	const Measure *measure = ranking->measure;
	int64 rank = (int64) totals_word(totals, ROWS_SLOT, group);
	uint64 words[MAX_MEASURE_SLOTS];

	if (measure != NULL)
		rank -= (int64) totals_word(totals, measure->nulls_slot, group);
	if (measure != NULL && measure->kind != &count_measure && rank != 0)
	{
		for (int i = 0; i < measure->slot_count; i++)
			words[i] = totals_word(totals, measure->first_slot + i, group);
		if (!measure->kind->rank(measure, words, &rank))
			return UNSCORED;
	}
	else if (measure != NULL && measure->kind != &count_measure &&
			 measure->kind != &distinct_measure)
		return ranking->finish->best_by->nulls_first ? UNSCORED : NULL_LAST;
	rank = ranking->descends ? rank : ~rank;
	return rank == NULL_LAST ? UNSCORED : rank;
}

/* False if enough groups are known to come first. */
static inline bool
admit(Ranking *ranking, int64 score)
{
	binaryheap *best = ranking->best;

	if (best->bh_size < best->bh_space)
		binaryheap_add(best, Int64GetDatum(score));
	else if (score > ranking->bar)
		binaryheap_replace_first(best, Int64GetDatum(score));
	else
		return score == ranking->bar && ranking->finish->keeps_ties;
	if (best->bh_size == best->bh_space)
		ranking->bar = DatumGetInt64(binaryheap_first(best));
	return true;
}

uint32 *
ranking_choose(Ranking *ranking, const Totals *totals, const GroupTable *open, uint32 *count)
{
	const GroupTable *groups = totals->groups;
	uint32 *chosen = MemoryContextAllocHuge(totals->context, groups->count * sizeof(uint32));
	int64 *scores = MemoryContextAllocHuge(totals->context, groups->count * sizeof(int64));
	uint32 admitted = 0;

	for (uint32 group = 0; group < groups->count; group++)
	{
		CHECK_FOR_INTERRUPTS();
		if (totals_word(totals, ROWS_SLOT, group) == 0)
			continue;

		int64 score = open->count > 0 && groups_find_group(open, groups, group) < open->count
						  ? UNSCORED
						  : score_of(ranking, totals, group);

		chosen[admitted] = group;
		scores[admitted] = score;
		admitted += score == UNSCORED || admit(ranking, score);
	}
	*count = 0;
	for (uint32 i = 0; i < admitted; i++)
		if (scores[i] >= ranking->bar)
			chosen[(*count)++] = chosen[i];
	pfree(scores);
	return chosen;
}
