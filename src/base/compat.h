/*
 * compat.h
 *	  Every difference among PostgreSQL 15 to 18 that concerns us.
 */
#ifndef CUBOID_COMPAT_H
#define CUBOID_COMPAT_H

#if PG_VERSION_NUM < 150000
#error "cuboid needs PostgreSQL 15 or later"
#endif

#if PG_VERSION_NUM >= 160000
#include "varatt.h"
#endif

#endif
