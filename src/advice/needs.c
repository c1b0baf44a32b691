/*
 * needs.c
 *	  The cube that one query level would need.
 *
 * The largest table is the fact table, and a table that it reaches by a unique key is a lookup.
 * Aggregates over these alone become measures.  Every other column of theirs that the query reads
 * becomes a dimension, which covers filters, parameters and joins to anything else.
 */
#include "postgres.h"

#include "access/table.h"
#include "catalog/pg_class.h"
#include "catalog/pg_inherits.h"
#include "nodes/makefuncs.h"
#include "optimizer/optimizer.h"
#include "parser/parsetree.h"
#include "storage/bufmgr.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"

#include "advice/needs.h"
#include "base/compat.h"
#include "flat/lookup_key.h"
#include "model/aggregates.h"
#include "query/expr.h"
#include "query/flatten.h"

typedef struct Needs
{
	Query *query;
	JoinList *join;
	List *conditions; /* those that are no key of a lookup */
	Relids absorbed;
	int *numbers; /* by relation: its source plus one, if it is absorbed */
	List *grouped;
	Proposal *proposal;
} Needs;

/* InvalidOid for anything but a table. */
static Oid
table_of(const Needs *needs, const JoinItem *item)
{
	int relation = join_item_relation(item);
	const RangeTblEntry *entry = relation != 0 ? rt_fetch(relation, needs->query->rtable) : NULL;

	return entry != NULL && entry->rtekind == RTE_RELATION &&
				   (entry->relkind == RELKIND_RELATION ||
					entry->relkind == RELKIND_PARTITIONED_TABLE)
			   ? entry->relid
			   : InvalidOid;
}

static int64
pages_of(Oid relid)
{
	int64 pages = 0;

	foreach_oid(part, find_all_inheritors(relid, AccessShareLock, NULL))
	{
		Relation table = table_open(part, NoLock);

		if (RELKIND_HAS_STORAGE(table->rd_rel->relkind))
			pages += RelationGetNumberOfBlocks(table);
		table_close(table, NoLock);
	}
	return pages;
}

static JoinItem *
largest_table(const Needs *needs)
{
	JoinItem *largest = NULL;
	int64 most = -1;

	foreach_ptr(JoinItem, item, needs->join->items)
	{
		Oid relid = item->is_left ? InvalidOid : table_of(needs, item);
		int64 pages = OidIsValid(relid) ? pages_of(relid) : -1;

		if (pages > most)
		{
			most = pages;
			largest = item;
		}
	}
	return largest;
}

static bool
has_unknowns(Node *node, void *context)
{
	if (node == NULL)
		return false;
	if (IsA(node, Param) || IsA(node, SubLink) || IsA(node, GroupingFunc) ||
		(IsA(node, Var) && ((Var *) node)->varlevelsup > 0))
		return true;
	return expression_tree_walker(node, has_unknowns, context);
}

/* Whether a build could compute it. */
static bool
is_storable(const Needs *needs, Node *expression)
{
	return !has_unknowns(expression, NULL) && !contain_mutable_functions(expression) &&
		   bms_is_subset(relations_read(expression), needs->absorbed);
}

/* The condition with the relation's side on the right, if it equates that with absorbed columns. */
static OpExpr *
as_key(const Needs *needs, const Expr *condition, int relation)
{
	if (!is_opclause(condition) || list_length(((OpExpr *) condition)->args) != 2)
		return NULL;

	OpExpr *key = copyObjectImpl(condition);

	if (bms_is_member(relation, relations_read(linitial(key->args))))
	{
		key->args = list_make2(lsecond(key->args), linitial(key->args));
		key->opno = get_commutator(key->opno);
		key->opfuncid = get_opcode(key->opno);
	}

	const Var *column = (Var *) strip_relabeling(lsecond(key->args));

	return IsA(column, Var) && column->varno == relation && column->varlevelsup == 0 &&
				   op_mergejoinable(key->opno, type_of(column)) &&
				   is_storable(needs, linitial(key->args)) &&
				   !bms_is_empty(relations_read(linitial(key->args)))
			   ? key
			   : NULL;
}

static void
absorb(Needs *needs, const JoinItem *item, List *keys)
{
	ProposedSource *source = palloc(sizeof(ProposedSource));
	int relation = join_item_relation(item);

	needs->proposal->sources = lappend(needs->proposal->sources, source);
	needs->absorbed = bms_add_member(needs->absorbed, relation);
	needs->numbers[relation] = list_length(needs->proposal->sources);
	*source = (ProposedSource){table_of(needs, item), renumber_vars(keys, needs->numbers)};
}

static bool
absorb_lookup(Needs *needs, const JoinItem *item)
{
	Source lookup = {.relid = table_of(needs, item)};
	int relation = join_item_relation(item);
	List *used = NIL;

	if (!OidIsValid(lookup.relid) || bms_is_member(relation, needs->absorbed))
		return false;
	foreach_ptr(Expr, condition, item->is_left ? item->on : needs->join->where)
	{
		OpExpr *key = as_key(needs, condition, relation);

		if (key == NULL)
			continue;
		lookup.keys = lappend(lookup.keys, key);
		used = lappend(used, condition);
	}
	if (lookup.keys == NIL || !key_known_unique(&lookup))
		return false;
	absorb(needs, item, lookup.keys);
	needs->conditions = list_difference_ptr(needs->conditions, used);
	return true;
}

static void
absorb_lookups(Needs *needs)
{
	for (bool found = true; found;)
	{
		found = false;
		foreach_ptr(JoinItem, item, needs->join->items)
			found |= absorb_lookup(needs, item);
	}
}

static void
add_expression(const Needs *needs, List **list, const void *expression)
{
	*list = list_append_unique(*list, renumber_vars(expression, needs->numbers));
}

static void
add_column(Var *var, void *argument)
{
	Needs *needs = argument;
	Var column = *var;

	column.varlevelsup = 0;
	if (bms_is_member(var->varno, needs->absorbed))
		add_expression(needs, &needs->proposal->dimensions, &column);
}

/* A filter is left to the dimensions, so that one measure serves any. */
static bool
add_aggregate(Needs *needs, const Aggref *aggregate)
{
	Aggref *plain = copyObjectImpl(aggregate);

	if (aggregate_call(aggregate).family == AGGREGATE_OTHER)
		return false;
	plain->aggfilter = NULL;
	visit_vars((Node *) aggregate->aggfilter, add_column, needs);
	if (!is_storable(needs, (Node *) plain))
		visit_vars((Node *) plain, add_column, needs);
	else if (!bms_is_empty(relations_read(plain)))
		add_expression(needs, &needs->proposal->aggregates, plain);
	return true;
}

/* True if it meets what no cube serves. */
static bool
add_reads(Node *node, Needs *needs)
{
	if (node == NULL)
		return false;
	if (IsA(node, Aggref))
		return !add_aggregate(needs, (Aggref *) node);
	if (list_member(needs->grouped, node))
		add_expression(needs, &needs->proposal->dimensions, node);
	else if (IsA(node, Var) || IsA(node, SubLink))
		visit_vars(node, add_column, needs);
	else
		return expression_tree_walker(node, add_reads, needs);
	return false;
}

/* Such as date_trunc('month', sold), which has far fewer values than its column. */
static List *
storable_groups(const Needs *needs)
{
	Query *query = needs->query;
	List *clauses =
		query->groupClause != NIL || query->hasAggs ? query->groupClause : query->distinctClause;
	List *storable = NIL;

	foreach_ptr(Node, expression, get_sortgrouplist_exprs(clauses, query->targetList))
		if (is_storable(needs, expression) && !bms_is_empty(relations_read(expression)))
			storable = lappend(storable, expression);
	return storable;
}

Proposal *
level_needs(const Query *level)
{
	Needs needs = {.query = copyObjectImpl(level), .proposal = palloc0(sizeof(Proposal))};
	PlannerInfo *folder = folder_create(NULL);

	needs.query->targetList = (List *) expand_grouped(needs.query, needs.query->targetList);
	needs.query->havingQual = expand_grouped(needs.query, needs.query->havingQual);
	needs.join = flatten_query(needs.query, NIL);
	if (needs.join == NULL)
		return NULL;
	needs.join->on = fold_conditions(folder, needs.join->on);
	needs.join->where = fold_conditions(folder, needs.join->where);
	foreach_ptr(JoinItem, item, needs.join->items)
		item->on = fold_conditions(folder, item->on);
	join_list_reduce(needs.join);
	needs.conditions = list_copy(needs.join->where);
	foreach_ptr(JoinItem, item, needs.join->items)
		needs.conditions = list_concat(needs.conditions, item->on);
	needs.numbers = palloc0((list_length(needs.query->rtable) + 1) * sizeof(int));

	JoinItem *fact = largest_table(&needs);

	if (fact == NULL)
		return NULL;
	absorb(&needs, fact, NIL);
	absorb_lookups(&needs);
	needs.grouped = storable_groups(&needs);
	return add_reads((Node *) list_make3(needs.query->targetList, needs.query->havingQual,
										 needs.conditions),
					 &needs)
			   ? NULL
			   : needs.proposal;
}
