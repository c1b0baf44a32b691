/*
 * typing.h
 *	  Analyzing a statement whose parameters stand for constants of forgotten types.
 */
#ifndef CUBOID_TYPING_H
#define CUBOID_TYPING_H

#include "nodes/parsenodes.h"

/* Its queries, rewritten.  They are for reading only: a parameter may be left without a type. */
extern List *analyze_untyped(const RawStmt *statement, const char *text);

#endif
