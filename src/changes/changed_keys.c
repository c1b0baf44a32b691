/*
 * changed_keys.c
 *	  The changed rows of a lookup, by their keys.
 */
#include "postgres.h"

#include "common/hashfn.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "port/pg_bitutils.h"
#include "utils/datum.h"
#include "utils/lsyscache.h"

#include "base/compat.h"
#include "changes/changed_keys.h"

typedef struct KeyColumn
{
	FmgrInfo hashes[2]; /* by side */
	FmgrInfo equality;
	Oid collation;
	Codec offered;
} KeyColumn;

typedef struct ChangedRow
{
	struct ChangedRow *next;
	Image *image;
	uint32 hash;
	Datum key[FLEXIBLE_ARRAY_MEMBER];
} ChangedRow;

struct ChangedKeys
{
	int column_count;
	KeyColumn *columns;
	List *rows;
	uint32 mask;
	ChangedRow **buckets;
};

static bool
set_up_column(KeyColumn *column, OpExpr *key)
{
	RegProcedure hashes[2];

	if (!op_hashjoinable(key->opno, exprType(linitial(key->args))) ||
		!get_op_hash_functions(key->opno, &hashes[SOUGHT], &hashes[OFFERED]))
		return false;
	fmgr_info(hashes[SOUGHT], &column->hashes[SOUGHT]);
	fmgr_info(hashes[OFFERED], &column->hashes[OFFERED]);
	fmgr_info(get_opcode(key->opno), &column->equality);
	column->equality.fn_expr = (Node *) key;
	column->collation = key->inputcollid;
	column->offered = codec_for(lsecond(key->args));
	return true;
}

static uint32
hash_key(const ChangedKeys *keys, int side, const Datum *values)
{
	uint32 hash = 0;

	for (KeyColumn *column = keys->columns; column < keys->columns + keys->column_count; column++)
		hash = hash_combine(hash, DatumGetUInt32(FunctionCall1Coll(&column->hashes[side],
																   column->collation, *values++)));
	return hash;
}

static void
add_row(ChangedKeys *keys, Image *image, const Datum *values)
{
	ChangedRow *row = palloc(sizeof(ChangedRow) + keys->column_count * sizeof(Datum));

	row->image = image;
	row->hash = hash_key(keys, OFFERED, values);
	for (int i = 0; i < keys->column_count; i++)
		row->key[i] = datumCopy(values[i], keys->columns[i].offered.by_value,
								keys->columns[i].offered.length);
	row->next = keys->buckets[row->hash & keys->mask];
	keys->buckets[row->hash & keys->mask] = row;
	keys->rows = lappend(keys->rows, row);
}

ChangedKeys *
changed_keys_create(const Tracer *tracer, int source)
{
	const Source *lookup = &tracer->model->sources[source];
	List *images = tracer->images[source]->images;
	uint32 size = pg_nextpower2_32(list_length(images) + 1);
	int count = list_length(lookup->keys);
	ChangedKeys *keys = palloc(sizeof(ChangedKeys));

	*keys = (ChangedKeys){count, palloc(count * sizeof(KeyColumn)), NIL, size - 1,
						  palloc0(size * sizeof(ChangedRow *))};
	for (int i = 0; i < count; i++)
		if (!set_up_column(&keys->columns[i], list_nth(lookup->keys, i)))
			return NULL;

	ExprState **offered = key_side(tracer, lookup->keys, OFFERED);
	ExprState *filter = row_test(tracer->reader, lookup->filter);
	Datum *values = palloc(count * sizeof(Datum));

	foreach_ptr(Image, image, images)
	{
		CHECK_FOR_INTERRUPTS();
		row_load_image(tracer->reader, source, image);
		if (image->change != 0 && row_passes(tracer->reader, filter) &&
			key_evaluate(tracer, offered, count, values))
			add_row(keys, image, values);
	}
	return keys;
}

List *
changed_keys_images(const ChangedKeys *keys)
{
	List *images = NIL;

	foreach_ptr(ChangedRow, row, keys->rows)
		if (row->image->change != 0)
			images = lappend(images, row->image);
	return images;
}

/* Equal hashes stand for equal keys here, which can only keep a row from passing for new. */
void
changed_keys_forget_new(ChangedKeys *keys)
{
	foreach_ptr(ChangedRow, row, keys->rows)
	{
		const ChangedRow *other = keys->buckets[row->hash & keys->mask];

		while (other != NULL && (other == row || other->hash != row->hash))
			other = other->next;
		if (other == NULL && row->image->change == 1)
			row->image->change = 0;
	}
}

static bool
has_key(const ChangedKeys *keys, const ChangedRow *row, const Datum *sought)
{
	for (int i = 0; i < keys->column_count; i++)
		if (!DatumGetBool(FunctionCall2Coll(&keys->columns[i].equality, keys->columns[i].collation,
											sought[i], row->key[i])))
			return false;
	return true;
}

bool
changed_keys_undo(const ChangedKeys *keys, const Datum *sought, Image **row)
{
	uint32 hash = hash_key(keys, SOUGHT, sought);
	Image *now = *row;
	Image *removed = NULL;

	for (ChangedRow *each = keys->buckets[hash & keys->mask]; each != NULL; each = each->next)
	{
		Image *image = each->image;

		if (each->hash != hash || image->change == 0 || !has_key(keys, each, sought))
			continue;
		if (image->change == 1 && image == now)
			*row = NULL;
		else if (image->change == -1 && removed == NULL)
			removed = image;
		else
			return false;
	}
	if (removed == NULL)
		return true;
	if (*row != NULL)
		return false;
	*row = removed;
	return true;
}
