/*
 * watch.c
 *	  How a source is to be watched, and finding the triggers that do.
 */
#include "postgres.h"

#include "access/genam.h"
#include "access/htup_details.h"
#include "catalog/pg_am.h"
#include "catalog/pg_trigger.h"
#include "optimizer/optimizer.h"
#include "utils/builtins.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"

#include "base/compat.h"
#include "base/hash.h"
#include "base/table.h"
#include "catalog/cube.h"
#include "freshness/waiting.h"
#include "freshness/watch.h"

#define LABEL_ARGUMENTS 3
#define LOGGING_ARGUMENTS 5

static AttrNumber
lookup_column(const OpExpr *key)
{
	return linitial_node(Var, pull_var_clause(lsecond(key->args), 0))->varattno;
}

/* A collation of the index can only find more values equal than the join's deterministic one. */
static bool
join_fixes_column(const Source *source, Relation index, int column)
{
	foreach_node(OpExpr, key, source->keys)
		if (lookup_column(key) == index->rd_index->indkey.values[column] &&
			get_op_opfamily_strategy(key->opno, index->rd_opfamily[column]) ==
				BTEqualStrategyNumber)
			return true;
	return false;
}

static bool
index_makes_key_unique(const Source *source, Oid index_oid)
{
	Relation index = index_open(index_oid, AccessShareLock);
	Form_pg_index form = index->rd_index;
	bool unique = form->indisunique && form->indimmediate && form->indisvalid &&
				  index->rd_rel->relam == BTREE_AM_OID && RelationGetIndexPredicate(index) == NIL;

	for (int column = 0; unique && column < form->indnkeyatts; column++)
		unique = join_fixes_column(source, index, column);
	index_close(index, AccessShareLock);
	return unique;
}

static void
plan_key(Watch *watch, const Source *source, Relation table)
{
	foreach_node(OpExpr, key, source->keys)
		if (!key_is_hashable(key))
			return;
	foreach_oid(index, RelationGetIndexList(table))
		if (!OidIsValid(watch->key_index) && index_makes_key_unique(source, index))
			watch->key_index = index;
	if (OidIsValid(watch->key_index))
		foreach_node(OpExpr, key, source->keys)
			watch->key = lappend_int(watch->key, lookup_column(key));
}

static uint64
digest_columns(uint64 digest, List *columns)
{
	foreach_int(column, columns)
		digest = digest_number(digest, column);
	return digest_number(digest, 0);
}

Watch
watch_plan(const Store *store, int source, Relation table)
{
	const Source *described = &store->model->sources[source];
	Watch watch = {.label = {.cube_id = store->id, .source = source}};
	uint64 signature = 0;

	for (int column = -1; (column = bms_next_member(described->columns, column)) >= 0;)
		watch.columns = lappend_int(watch.columns, column);
	/* Where the axis is a lookup's, a row does not tell its position, and a new key moves facts. */
	SourceSet placing = axis_lookups(store->model);

	if (source != FACT_SOURCE && (placing & source_bit(source)) == 0)
		plan_key(&watch, described, table);
	else if (source == FACT_SOURCE && placing == 0 &&
			 (watch.axis = store->model->options.axis) != NULL)
	{
		signature = digest_string(signature, axis_format(watch.axis));
		foreach_node(Var, column, axis_columns(watch.axis))
		{
			watch.columns = list_append_unique_int(watch.columns, column->varattno);
			signature = digest_number(signature, column->varattno);
		}
	}
	signature = digest_columns(digest_columns(signature, watch.columns), watch.key);
	watch.marking_signature = (int64) (signature >> 1);
	watch.label.logs = store_is_logged(store);
	watch.label.signature =
		(int64) ((watch.label.logs ? digest_string(signature, "log") : signature) >> 1);
	watch.label.inserts_mark_little = watch.axis != NULL || watch.key != NIL;
	watch.label.columns = watch.columns;
	return watch;
}

int
watch_row_events(const Watch *watch)
{
	return TRIGGER_TYPE_INSERT | TRIGGER_TYPE_DELETE |
		   (watch->columns != NIL ? TRIGGER_TYPE_UPDATE : 0);
}

static List *
read_columns(char *text)
{
	List *columns = NIL;

	for (long column; (column = strtol(text, &text, 10)) > 0 && column <= MaxHeapAttributeNumber;)
		columns = lappend_int(columns, (int) column);
	return columns;
}

bool
watch_label_read(const Trigger *trigger, WatchLabel *label)
{
	int64 numbers[LABEL_ARGUMENTS];

	if (trigger->tgnargs != LABEL_ARGUMENTS && trigger->tgnargs != LOGGING_ARGUMENTS)
		return false;
	for (int i = 0; i < LABEL_ARGUMENTS; i++)
		numbers[i] = strtoi64(trigger->tgargs[i], NULL, 10);
	*label = (WatchLabel){numbers[0], (int) numbers[1], numbers[2],
						  .logs = trigger->tgnargs == LOGGING_ARGUMENTS};
	if (label->logs)
	{
		label->inserts_mark_little = strcmp(trigger->tgargs[LABEL_ARGUMENTS], "0") != 0;
		label->columns = read_columns(trigger->tgargs[LABEL_ARGUMENTS + 1]);
	}
	return numbers[1] >= 0 && numbers[1] < MAX_SOURCES;
}

static bool
row_label(Relation catalog, HeapTuple row, WatchLabel *label)
{
	char *arguments[LOGGING_ARGUMENTS];
	Trigger trigger = {.tgnargs = ((Form_pg_trigger) GETSTRUCT(row))->tgnargs, .tgargs = arguments};
	char *next = (char *) bytea_to_bytes(row_value(catalog, row, Anum_pg_trigger_tgargs)).data;

	if (trigger.tgnargs > LOGGING_ARGUMENTS)
		return false;
	for (int i = 0; i < LOGGING_ARGUMENTS; i++)
	{
		arguments[i] = next;
		if (i + 1 < trigger.tgnargs)
			next += strlen(next) + 1;
	}
	return watch_label_read(&trigger, label);
}

static Oid
watch_function(void)
{
	return own_function("watch", NULL, 0, true);
}

List *
watch_triggers(int64 cube_id, Oid relid)
{
	Oid function = watch_function();
	Relation catalog = table_open(TriggerRelationId, AccessShareLock);
	List *triggers = NIL;
	ScanKeyData key;

	ScanKeyInit(&key, Anum_pg_trigger_tgrelid, BTEqualStrategyNumber, F_OIDEQ,
				ObjectIdGetDatum(relid));

	SysScanDesc scan = systable_beginscan(catalog, TriggerRelidNameIndexId, OidIsValid(relid), NULL,
										  OidIsValid(relid) ? 1 : 0, &key);

	for (HeapTuple row; (row = systable_getnext(scan)) != NULL;)
	{
		WatchLabel label;

		if (((Form_pg_trigger) GETSTRUCT(row))->tgfoid == function &&
			row_label(catalog, row, &label) && (cube_id == ANY_CUBE || label.cube_id == cube_id))
		{
			WatchTrigger *trigger = palloc(sizeof(WatchTrigger));

			*trigger = (WatchTrigger){label, heap_copytuple(row)};
			triggers = lappend(triggers, trigger);
		}
	}
	systable_endscan(scan);
	table_close(catalog, AccessShareLock);
	return triggers;
}

List *
cube_triggers(int64 cube_id, Oid relid)
{
	List *triggers = NIL;

	foreach_ptr(WatchTrigger, trigger, watch_triggers(ANY_CUBE, relid))
		if (store_cube_id(trigger->label.cube_id) == cube_id)
			triggers = lappend(triggers, trigger);
	return triggers;
}

bool
storage_is_new(Relation table)
{
	return table->rd_createSubid != InvalidSubTransactionId ||
		   relation_first_storage_subid(table) != InvalidSubTransactionId;
}
