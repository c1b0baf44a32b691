/*
 * translation.h
 *	  What the steps of a translation from Kylin share.
 */
#ifndef CUBOID_TRANSLATION_H
#define CUBOID_TRANSLATION_H

#include "kylin/star.h"

/* A column of the definition. */
typedef struct Output
{
	char *name;
	char *sql;
	StarColumn *column; /* for a dimension */
	List *hosts;		/* for an extended column, the StarColumns that it is kept beside */
} Output;

typedef struct Translation
{
	JsonbValue *model;
	JsonbValue *cube;
	const char *schema; /* of the sketch aggregates */
	List *star;
	const char *from; /* the FROM clause */

	/* Outputs.  The stored dimensions start with those of the rowkey, in its order. */
	List *stored;
	int rowkey_length;
	List *derived;
	List *measures;

	struct Model *draft; /* what options are tried on */
	List *notes;		 /* what is ignored or changed */
} Translation;

#define note(translation, ...)                                                                     \
	((translation)->notes = lappend((translation)->notes, psprintf(__VA_ARGS__)))

/* dimensions.c */
extern void translate_dimensions(Translation *translation);
extern void add_extended_column(Translation *translation, StarColumn *column, List *hosts);
extern Output *find_dimension(List *dimensions, const StarColumn *column);

/* measures.c */
extern void translate_measures(Translation *translation);

/* filter.c: a condition in SQL, or NULL. */
extern char *translate_filter(Translation *translation);

/* options.c: JSON text.  The outputs have their final names. */
extern char *translate_options(Translation *translation, const char *query);

/* trial.c: a check raises an error, and a trial returns why the part is refused, or NULL. */
extern void trial_check_tables(const Translation *translation);
extern void trial_check_filter(const Translation *translation, char *filter);
extern const char *trial_of_aggregate(const Translation *translation, const char *sql);
extern void trial_prepare_options(Translation *translation, const char *query, const char *options);
extern const char *trial_of_options(const Translation *translation, const char *options);

#endif
