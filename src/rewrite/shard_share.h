/*
 * shard_share.h
 *	  How much of a cube a question's shards hold.
 */
#ifndef CUBOID_SHARD_SHARE_H
#define CUBOID_SHARD_SHARE_H

#include "scan/coverage.h"

/* An estimate, by the statistics of the source.  1 unless a filter lists values of "shard_by". */
extern double shard_share(const Question *question, const Holdings *holdings);

#endif
