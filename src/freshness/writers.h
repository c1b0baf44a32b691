/*
 * writers.h
 *	  Who may add marks.
 */
#ifndef CUBOID_WRITERS_H
#define CUBOID_WRITERS_H

/*
 * True whenever one of the cube's tables is being written, by any route, and for a user with the
 * right to write one.  False for anybody else, and with *is_missing set if there is no such cube.
 * It never loads the cube, and a connection remembers the users for whom it was true.
 */
extern bool may_mark(int64 cube_id, bool *is_missing);

#endif
