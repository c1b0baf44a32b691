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
	bool is_version_5;
	JsonbValue *cube;		/* up to Kylin 4 */
	JsonbValue *plan;		/* Kylin 5's index plan, if the whole of it is given */
	JsonbValue *rules;		/* whichever descriptor has the "aggregation_groups", or NULL */
	JsonbValue *properties; /* the settings that the cube or the plan overrides, or NULL */

	const char *schema; /* of the sketch aggregates */
	List *star;
	const char *from; /* the FROM clause */

	/* Outputs.  The stored dimensions start with those of the rowkey, in its order. */
	List *stored;
	int rowkey_length;
	List *derived;
	List *measures;

	/* For Kylin 5. */
	struct HTAB *columns_by_id;
	List *left_out; /* StarColumns that are dimensions there, and cannot be here */

	struct Model *draft; /* what options are tried on */
	List *notes;		 /* what is ignored or changed */
} Translation;

#define note(translation, ...)                                                                     \
	((translation)->notes = lappend((translation)->notes, psprintf(__VA_ARGS__)))

/* documents.c: fills in the descriptors.  "cube" may be NULL. */
extern void read_documents(Translation *translation, Jsonb *model, Jsonb *cube);

/* dialect.c: Kylin's SQL as ours.  The filter is NULL if there is none. */
extern void translate_computed_columns(Translation *translation);
extern char *translate_filter(Translation *translation);

/* dimensions.c: those of a cube, up to Kylin 4. */
extern void translate_cube_dimensions(Translation *translation);
extern void add_extended_column(Translation *translation, StarColumn *column, List *hosts);
extern Output *make_dimension(StarColumn *column);
extern Output *find_dimension(List *dimensions, const StarColumn *column);

/* index_plan.c: those of Kylin 5.  A reference to a column is its name, or there its id. */
extern void translate_plan_dimensions(Translation *translation);
extern StarColumn *referenced_column(const Translation *translation, JsonbValue *reference);
extern List *aggregate_indexes(const Translation *translation);

/* measures.c */
extern void translate_measures(Translation *translation);

/* options.c: JSON text.  The outputs have their final names. */
extern char *translate_options(Translation *translation, const char *query);

/* trial.c: a check raises an error, and a trial returns why the part is refused, or NULL. */
extern void trial_check_tables(const Translation *translation);
extern void trial_check_filter(const Translation *translation, char *filter);
extern const char *trial_of_expression(const Translation *translation, const char *sql, Oid *type);
extern bool trial_finds_equal(const Translation *translation, const char *first,
							  const char *second);
extern const char *trial_of_dimension(const Translation *translation, const char *sql);
extern const char *trial_of_aggregate(const Translation *translation, const char *sql);
extern void trial_prepare_options(Translation *translation, const char *query, const char *options);
extern const char *trial_of_options(const Translation *translation, const char *options);

#endif
