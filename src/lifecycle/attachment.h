/*
 * attachment.h
 *	  Letting DROP take an automatic cube along, as it does an index.
 */
#ifndef CUBOID_ATTACHMENT_H
#define CUBOID_ATTACHMENT_H

#include "catalog/directory.h"

/*
 * Adds the dependencies that make it so, if they are missing.  No dump keeps them, so this is done
 * before each statement that may drop something.
 */
extern void cube_attach_to_columns(const Listing *listing);

/* For a cube that a person takes over. */
extern void cube_detach_from_columns(Oid definition);

/* The columns, as ObjectAddresses, that the cube's definition or its triggers read. */
extern List *cube_columns(const Listing *listing);

#endif
