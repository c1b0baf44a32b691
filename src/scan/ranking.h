/*
 * ranking.h
 *	  Leaving out the groups that cannot be among the best, before anything of them is decoded.
 */
#ifndef CUBOID_RANKING_H
#define CUBOID_RANKING_H

#include "scan/finish.h"
#include "scan/totals.h"

typedef struct Ranking Ranking;

/* Whether groups can be ranked by this column. */
extern bool column_has_ranks(const Model *model, const ScanColumn *column);

/* For a Finish with "best_by".  It lives in the current memory context. */
extern Ranking *ranking_create(const Model *model, const ScanRequest *request,
							   const Finish *finish);

/*
 * The groups that may be among the best of all totals so far, in the totals' memory context.  They
 * must be complete, but for those that "open" has too, which are kept and beat no other.
 */
extern uint32 *ranking_choose(Ranking *ranking, const Totals *totals, const GroupTable *open,
							  uint32 *count);

#endif
