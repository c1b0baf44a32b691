/*
 * options.h
 *	  Writing the options of an imported cube.
 *
 * JSON is written as text, from Lists of the texts of elements and members.  A NULL text is a value
 * that is left out.
 */
#ifndef CUBOID_KYLIN_OPTIONS_H
#define CUBOID_KYLIN_OPTIONS_H

#include "kylin/translation.h"

#define MANDATORY_ALONE "kylin.cube.aggrgroup.is-mandatory-only-valid"

/* option_text.c */
extern char *json_enclose(List *parts, const char *brackets);
extern char *json_array_text(List *elements); /* NULL if there are none */
extern char *json_string_text(const char *text);
extern void json_put(List **members, const char *key, const char *value);
extern char *json_names(List *dimensions);

/* Why a cube cannot have the option beside the others, or NULL. */
extern const char *option_refusal(const Translation *translation, List *options, const char *key,
								  const char *value);

/* For an option that a cube can do without.  "source" is what Kylin calls it. */
extern void option_offer(Translation *translation, List **options, const char *key,
						 const char *value, const char *source);

/* groups.c */
extern char *translate_groups(Translation *translation);
extern void put_listed_cuboids(Translation *translation, List **options);

/* partitioning.c */
extern void put_partitioning(Translation *translation, List **options);

#endif
