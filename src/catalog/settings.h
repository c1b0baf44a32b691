/*
 * settings.h
 * 	  The settings that a definition follows, although PostgreSQL takes it for immutable.
 *
 * The text of a float follows extra_float_digits, and AT TIME ZONE 'IST' timezone_abbreviations.
 * What they are set to is part of a cube's identity, so a segment is clean only for connections
 * that agree with the one that built it.
 */
#ifndef CUBOID_CATALOG_SETTINGS_H
#define CUBOID_CATALOG_SETTINGS_H

#include "nodes/pg_list.h"

/* All zeros follows nothing. */
typedef struct FollowedSettings
{
	uint32 settings; /* a bit for each */
	List *zones;	 /* the constant names of zones, any of which may be an abbreviation */
} FollowedSettings;

/* Adds what one node of an expression follows by itself, in the current memory context. */
extern void settings_note(FollowedSettings *followed, Node *node);

/* The same for all the nodes of a tree of expressions. */
extern void settings_note_all(FollowedSettings *followed, List *expressions);

/*
 * Of what they mean at present.  It is 0 with PostgreSQL's defaults, as the fingerprints of 0.1.0
 * have it.  It reads no catalog.
 */
extern uint64 settings_digest(const FollowedSettings *followed);

/* Their names, with commas between them; NULL if there is none. */
extern const char *settings_names(const FollowedSettings *followed);

#endif
