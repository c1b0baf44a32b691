/*
 * format.c
 *	  A digest of what a model's stored cells mean.
 *
 * It decides whether stored cells can be decoded, so it must survive a dump, an upgrade and the
 * renaming of sources, which between them change OIDs, column numbers and names.  What is left is
 * the shape: the columns read, how values are encoded, and the slots.  Whether the cells are still
 * true is for the fingerprints to say.
 */
#include "postgres.h"

#include "access/transam.h"
#include "catalog/pg_type.h"
#include "nodes/nodeFuncs.h"
#include "utils/lsyscache.h"

#include "base/compat.h"
#include "base/hash.h"
#include "model/format.h"
#include "model/time_columns.h"
#include "query/expr.h"

typedef struct ColumnDigest
{
	const Model *model;
	uint64 digest;
} ColumnDigest;

/*
 * A dump gives a user's type another OID.  That is harmless for a base type, but enums, arrays,
 * ranges and rows have OIDs in their values, whose stored bytes then mean nothing.
 */
static uint64
digest_type(uint64 digest, Oid type)
{
	Oid base = getBaseType(type);

	if (base >= FirstGenbkiObjectId && get_typtype(base) == TYPTYPE_BASE && !type_is_array(base))
		base = InvalidOid;
	return digest_number(digest, base);
}

/* A column is known by its rank among those that the model uses. */
static void
digest_column(Var *var, void *argument)
{
	ColumnDigest *columns = argument;

	columns->digest = digest_number(
		columns->digest,
		var->varno << 16 |
			bms_member_index(columns->model->sources[var->varno - 1].columns, var->varattno));

	/* A measure whose input is a row stores fields that its own codec says nothing about. */
	columns->digest = digest_type(columns->digest, var->vartype);
}

static uint64
digest_codec(uint64 digest, const Codec *codec)
{
	return digest_number(digest_type(digest, codec->type), codec->length * 2 + codec->by_value);
}

/* The ranges of segments are in the units of the axis. */
static uint64
digest_axis(uint64 digest, const Axis *axis)
{
	if (axis == NULL)
		return digest;
	return digest_string(digest_number(digest, axis_is_time(axis)), axis_format(axis));
}

/* Options decide the numbered levels, and may give them other buckets under the same shape. */
static uint64
digest_level(uint64 digest, const TimeLevel *level)
{
	pg_tz *zone = level->level.zone.rules;

	if (level->form != BUCKET_NUMBER)
		return digest;
	digest = digest_number(digest, unit_length(&level->level.unit));
	return digest_string(digest, zone != NULL ? pg_get_timezone_name(zone) : "");
}

uint64
model_format(const Model *model, List *stored)
{
	ColumnDigest columns = {model, digest_number(model->source_count, model->dimension_count)};

	visit_vars((Node *) stored, digest_column, &columns);

	uint64 digest = digest_axis(columns.digest, model->options.axis);

	foreach_ptr(Attribute, derived, model->derived)
		digest ^= digest_string(0, derived->name);
	foreach_ptr(TimeColumn, time, model->times)
		foreach_ptr(TimeLevel, level, time->levels)
			digest = digest_level(digest, level);
	for (int i = 0; i < model->attribute_count; i++)
		digest = digest_codec(digest_number(digest, model->attributes[i].sources),
							  &model->attributes[i].codec);
	foreach_ptr(Measure, measure, model->measures)
	{
		digest = digest_codec(digest_string(digest, measure->kind->name), &measure->codec);
		digest = digest_number(digest, measure->slot_count);
		digest = digest_number(digest, measure->scale * 2 + measure->reversed);
	}
	return digest;
}
