/*
 * cuboid_id.c
 *	  Sorting of cuboid ids.
 */
#include "postgres.h"

#include "lib/qunique.h"
#include "miscadmin.h"

#include "lattice/cuboid_id.h"

static int
compare_descending(const void *left, const void *right)
{
	CuboidId a = *(const CuboidId *) left;
	CuboidId b = *(const CuboidId *) right;

	CHECK_FOR_INTERRUPTS();
	return (a < b) - (a > b);
}

int
cuboids_sort(CuboidId *cuboids, int count)
{
	qsort(cuboids, count, sizeof(CuboidId), compare_descending);
	return (int) qunique(cuboids, count, sizeof(CuboidId), compare_descending);
}
