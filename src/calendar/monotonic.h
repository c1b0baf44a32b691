/*
 * monotonic.h
 *	  Arithmetic on a time as a number, such as floor(extract(epoch FROM at) / 300).
 *
 * How numerics and floats round is left to PostgreSQL's own functions.  Since each is monotonic, a
 * value that is equal at two times holds between them, and its end can be found by searching.
 */
#ifndef CUBOID_MONOTONIC_H
#define CUBOID_MONOTONIC_H

#include "nodes/primnodes.h"

#include "calendar/chain.h"

typedef struct MonotonicCalls MonotonicCalls;

/*
 * The first call takes a timestamp less than "reach" seconds from "origin", and gives at most those
 * seconds.
 */
extern MonotonicCalls *monotonic_create(int64 origin, double reach);

/* "operands" has a Const for each argument but the input.  False if the call cannot be added. */
extern bool monotonic_add(MonotonicCalls *calls, const Link *link, Const *const *operands);

/* Tells that the call just added gives only integers, which its name and type do not show. */
extern void monotonic_declare_whole(MonotonicCalls *calls);

/*
 * Drops the calls after the last that rounds to an integer, and returns that one's node; or NULL.
 */
extern Expr *monotonic_finish(MonotonicCalls *calls);

/* Sets *end to where the value changes.  DT_NOEND for a time at which a call might overflow. */
extern int64 monotonic_evaluate(MonotonicCalls *calls, int64 time, int64 *end);

#endif
