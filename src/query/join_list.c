/*
 * join_list.c
 *	  From a list of joins back to a join tree.
 */
#include "postgres.h"

#include "access/relation.h"
#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "optimizer/clauses.h"
#include "optimizer/prep.h"
#include "parser/parse_relation.h"
#include "parser/parsetree.h"
#include "utils/rel.h"

#include "base/compat.h"
#include "query/expr.h"
#include "query/join_list.h"

static Relids
tree_relations(Node *tree)
{
	Relids relations = NULL;

	check_stack_depth();
	if (IsA(tree, RangeTblRef))
		return bms_make_singleton(((RangeTblRef *) tree)->rtindex);
	if (IsA(tree, JoinExpr))
		return bms_join(tree_relations(((JoinExpr *) tree)->larg),
						tree_relations(((JoinExpr *) tree)->rarg));
	foreach_ptr(Node, member, castNode(FromExpr, tree)->fromlist)
		relations = bms_join(relations, tree_relations(member));
	return relations;
}

JoinItem *
join_item(Node *tree)
{
	JoinItem *item = palloc0(sizeof(JoinItem));

	item->tree = tree;
	item->relations = tree_relations(tree);
	return item;
}

JoinItem *
join_item_for(int relation)
{
	RangeTblRef *reference = makeNode(RangeTblRef);

	reference->rtindex = relation;
	return join_item((Node *) reference);
}

int
join_item_relation(const JoinItem *item)
{
	return IsA(item->tree, RangeTblRef) ? ((RangeTblRef *) item->tree)->rtindex : 0;
}

List *
join_list_conditions(const JoinList *join)
{
	List *conditions = list_concat_copy(join->on, join->where);

	foreach_ptr(JoinItem, item, join->items)
		conditions = list_concat(conditions, item->on);
	return conditions;
}

void
join_list_reduce(JoinList *join)
{
	join->where = list_concat(join->on, join->where);
	join->on = NIL;
	for (int i = list_length(join->items) - 1; i >= 0; i--)
	{
		JoinItem *item = list_nth(join->items, i);

		if (!item->is_left ||
			!bms_overlap(item->relations, find_nonnullable_rels((Node *) join->where)))
			continue;
		join->where = list_concat(item->on, join->where);
		item->is_left = false;
		item->on = NIL;
	}
}

typedef struct Nulling
{
	const Query *query;
	Relids *joins; /* for each relation, the outer joins that can make it null */
} Nulling;

static Nulling
no_nulling(const Query *query)
{
	return (Nulling){query, palloc0((list_length(query->rtable) + 1) * sizeof(Relids))};
}

/* A Var for a grouped expression is made null by grouping sets, and not by joins. */
static void
name_outer_joins(Var *var, void *argument)
{
	const Nulling *nulling = argument;

	if (grouped_expressions(rt_fetch(var->varno, nulling->query->rtable)) == NULL)
		set_nulling_joins(var, nulling->joins[var->varno]);
}

void
forget_outer_joins(const Query *query, Node *node)
{
	Nulling nulling = no_nulling(query);

	visit_vars(node, name_outer_joins, &nulling);
}

static void
make_nullable(Node *side, int join, Relids *joins)
{
	Relids relations = tree_relations(side);

	for (int each = -1; (each = bms_next_member(relations, each)) >= 0;)
		joins[each] = bms_add_member(joins[each], join);
}

static void
name_joins_in_tree(Node *tree, Nulling *nulling)
{
	check_stack_depth();
	if (IsA(tree, FromExpr))
	{
		foreach_ptr(Node, member, ((FromExpr *) tree)->fromlist)
			name_joins_in_tree(member, nulling);
		visit_vars(((FromExpr *) tree)->quals, name_outer_joins, nulling);
	}
	else if (IsA(tree, JoinExpr))
	{
		JoinExpr *join = (JoinExpr *) tree;

		name_joins_in_tree(join->larg, nulling);
		name_joins_in_tree(join->rarg, nulling);
		visit_vars(join->quals, name_outer_joins, nulling);
		if (join->jointype == JOIN_LEFT || join->jointype == JOIN_FULL)
			make_nullable(join->rarg, join->rtindex, nulling->joins);
		if (join->jointype == JOIN_RIGHT || join->jointype == JOIN_FULL)
			make_nullable(join->larg, join->rtindex, nulling->joins);
	}
}

/* Copies first, because one Var may stand in several places. */
static void
name_joins_in_query(Query *query)
{
	Nulling nulling = no_nulling(query);
	List *above = NIL;

	query->jointree = copyObject(query->jointree);
	query->targetList = copyObject(query->targetList);
	query->havingQual = copyObject(query->havingQual);
	foreach_node(RangeTblEntry, entry, query->rtable)
	{
		List **grouped = grouped_expressions(entry);

		if (grouped != NULL)
			above = *grouped = copyObject(*grouped);
	}
	name_joins_in_tree((Node *) query->jointree, &nulling);
	visit_vars((Node *) list_make3(query->targetList, query->havingQual, above), name_outer_joins,
			   &nulling);
}

static Node *
make_left_join(Query *query, List *left, const JoinItem *item)
{
	RangeTblEntry *entry = makeNode(RangeTblEntry);
	JoinExpr *join = makeNode(JoinExpr);

	entry->rtekind = RTE_JOIN;
	entry->jointype = JOIN_LEFT;
	entry->eref = makeAlias("unnamed_join", NIL);
	query->rtable = lappend(query->rtable, entry);

	join->jointype = JOIN_LEFT;
	join->larg = list_length(left) == 1 ? linitial(left) : (Node *) makeFromExpr(left, NULL);
	join->rarg = item->tree;
	join->quals = (Node *) make_ands_explicit(item->on);
	join->rtindex = list_length(query->rtable);
	return (Node *) join;
}

void
join_list_install(const JoinList *join, Query *query)
{
	Assert(join->items == NIL || !((JoinItem *) linitial(join->items))->is_left);

	List *conditions = list_concat_copy(join->on, join->where);
	List *from = NIL;

	foreach_ptr(JoinItem, item, join->items)
	{
		Assert(item->is_left || item->on == NIL);
		from = item->is_left ? list_make1(make_left_join(query, from, item))
							 : lappend(from, item->tree);
	}
	query->jointree =
		makeFromExpr(from, conditions != NIL ? (Node *) make_ands_explicit(conditions) : NULL);
	name_joins_in_query(query);
}

int
query_add_table(Query *query, Oid relid, const char *alias)
{
	Relation table = relation_open(relid, AccessShareLock);
	RangeTblEntry *entry = makeNode(RangeTblEntry);
	List *names = NIL;

	for (int i = 0; i < RelationGetNumberOfAttributes(table); i++)
		names = lappend(names, makeString(pstrdup(
								   NameStr(TupleDescAttr(RelationGetDescr(table), i)->attname))));
	entry->rtekind = RTE_RELATION;
	entry->relid = relid;
	entry->relkind = table->rd_rel->relkind;
	entry->rellockmode = AccessShareLock;
	entry->inh = true;
	entry->inFromCl = true;
	entry->eref = makeAlias(alias, names);
	relation_close(table, NoLock);

	add_permission_entry(query, entry);
	query->rtable = lappend(query->rtable, entry);
	return list_length(query->rtable);
}

int
query_add_subquery(Query *query, Query *subquery, const char *alias)
{
	RangeTblEntry *entry = makeNode(RangeTblEntry);
	List *names = NIL;

	foreach_node(TargetEntry, output, subquery->targetList)
		names = lappend(names, makeString(pstrdup(output->resname)));
	entry->rtekind = RTE_SUBQUERY;
	entry->subquery = subquery;
	entry->inFromCl = true;
	entry->eref = makeAlias(alias, names);
	query->rtable = lappend(query->rtable, entry);
	return list_length(query->rtable);
}

FromExpr *
from_relation(int relation)
{
	return makeFromExpr(list_make1(join_item_for(relation)->tree), NULL);
}

Query *
select_create(void)
{
	Query *query = makeNode(Query);

	query->commandType = CMD_SELECT;
	query->canSetTag = true;
	query->jointree = makeFromExpr(NIL, NULL);
	return query;
}

TargetEntry *
query_add_output(Query *query, Expr *expression)
{
	int number = list_length(query->targetList) + 1;
	TargetEntry *output =
		makeTargetEntry(expression, (AttrNumber) number, psprintf("column%d", number), false);

	query->targetList = lappend(query->targetList, output);
	return output;
}

RangeTblEntry *
unused_entry(const char *alias)
{
	RangeTblEntry *entry = makeNode(RangeTblEntry);

	entry->rtekind = RTE_RESULT;
	entry->eref = makeAlias(alias, NIL);
	return entry;
}

double
table_rows(Oid relid)
{
	Relation table = relation_open(relid, NoLock);
	double rows = Max(table->rd_rel->reltuples, 0);

	relation_close(table, NoLock);
	return rows;
}
