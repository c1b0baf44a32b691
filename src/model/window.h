/*
 * window.h
 *	  A definition's moving window, such as WHERE at > now() - interval '90 days'.
 *
 * It is no filter, but retention: rows outside it are not kept, and are read from the table.  So it
 * affects speed alone.
 */
#ifndef CUBOID_WINDOW_H
#define CUBOID_WINDOW_H

#include "model/model.h"

/* The column that the condition compares with a moving or zoned bound, or NULL. */
extern Var *window_column(Expr *condition);

/* Those of the conditions, if one of them makes the window start somewhere; else NIL. */
extern List *window_among(List *conditions);

/* The position before which no row is in the window now; NULL_POSITION if there is none. */
extern int64 window_horizon(const CubeOptions *options);

#endif
