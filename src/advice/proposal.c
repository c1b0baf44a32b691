/*
 * proposal.c
 *	  A cube that does not exist yet, gathered from queries.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "nodes/makefuncs.h"
#include "optimizer/optimizer.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/ruleutils.h"

#include "advice/proposal.h"
#include "base/compat.h"
#include "base/names.h"
#include "model/model.h"
#include "query/expr.h"

static Oid
relid_of(const Proposal *proposal, int varno)
{
	return ((ProposedSource *) list_nth(proposal->sources, varno - 1))->relid;
}

/* Sets numbers[varno] to the varno of the same source in "merged", which it may add. */
static void
merge_source(Proposal *merged, const ProposedSource *source, int varno, int *numbers)
{
	for (numbers[varno] = 1; numbers[varno] <= list_length(merged->sources); numbers[varno]++)
	{
		const ProposedSource *other = list_nth(merged->sources, numbers[varno] - 1);
		List *keys = renumber_vars(source->keys, numbers);

		if (other->relid == source->relid && list_length(keys) == list_length(other->keys) &&
			list_difference(keys, other->keys) == NIL)
			return;
	}

	ProposedSource *added = palloc(sizeof(ProposedSource));

	*added = (ProposedSource){source->relid, renumber_vars(source->keys, numbers)};
	merged->sources = lappend(merged->sources, added);
}

Proposal *
proposals_merge(const Proposal *a, const Proposal *b)
{
	if (relid_of(a, 1) != relid_of(b, 1))
		return NULL;

	Proposal *merged = palloc(sizeof(Proposal));
	int *numbers = palloc0((list_length(b->sources) + 1) * sizeof(int));

	merged->sources = list_copy(a->sources);
	for (int i = 0; i < list_length(b->sources); i++)
		merge_source(merged, list_nth(b->sources, i), i + 1, numbers);
	merged->dimensions = list_union(a->dimensions, renumber_vars(b->dimensions, numbers));
	merged->aggregates = list_union(a->aggregates, renumber_vars(b->aggregates, numbers));
	return list_length(merged->sources) <= MAX_SOURCES &&
				   list_length(merged->dimensions) <= MAX_DIMENSIONS &&
				   list_length(merged->aggregates) <= MAX_MEASURES
			   ? merged
			   : NULL;
}

typedef struct Printer
{
	const Proposal *proposal;
	List *aliases;
	List *context;
} Printer;

static Printer
printer_create(const Proposal *proposal)
{
	PlannedStmt *statement = makeNode(PlannedStmt);
	Printer printer = {.proposal = proposal};

	foreach_ptr(ProposedSource, source, proposal->sources)
	{
		RangeTblEntry *entry = makeNode(RangeTblEntry);

		entry->rtekind = RTE_RELATION;
		entry->relid = source->relid;
		entry->eref = makeAlias(name_claim(get_rel_name(source->relid), &printer.aliases), NIL);
		statement->rtable = lappend(statement->rtable, entry);
	}
	printer.context = deparse_context_for_plan_tree(statement, printer.aliases);
	return printer;
}

static char *
print_list(const Printer *printer, List *expressions, const char *separator)
{
	StringInfoData text;

	initStringInfo(&text);
	foreach_ptr(Node, expression, expressions)
		appendStringInfo(&text, "%s%s", text.len > 0 ? separator : "",
						 deparse_expression(expression, printer->context, true, false));
	return text.data;
}

/* Every join is a left join, which serves the inner one too. */
static void
print_sources(const Printer *printer, StringInfo sql)
{
	for (int i = 0; i < list_length(printer->proposal->sources); i++)
	{
		const ProposedSource *source = list_nth(printer->proposal->sources, i);
		const char *name = get_rel_name(source->relid);
		const char *alias = list_nth(printer->aliases, i);

		appendStringInfo(
			sql, "\n    %s %s", i == 0 ? "FROM" : "LEFT JOIN",
			quote_qualified_identifier(get_namespace_name(get_rel_namespace(source->relid)), name));
		if (strcmp(alias, name) != 0)
			appendStringInfo(sql, " AS %s", quote_identifier(alias));
		if (i > 0)
			appendStringInfo(sql, " ON %s", print_list(printer, source->keys, " AND "));
	}
}

char *
proposal_query(const Proposal *proposal)
{
	Printer printer = printer_create(proposal);
	StringInfoData sql;

	initStringInfo(&sql);
	appendStringInfoString(&sql, "\n    SELECT ");
	if (proposal->dimensions != NIL)
		appendStringInfo(&sql, "%s,\n           ",
						 print_list(&printer, proposal->dimensions, ", "));
	appendStringInfo(&sql, "count(*)%s%s", proposal->aggregates != NIL ? ", " : "",
					 print_list(&printer, proposal->aggregates, ", "));
	print_sources(&printer, &sql);
	for (int i = 1; i <= list_length(proposal->dimensions); i++)
		appendStringInfo(&sql, "%s%d", i == 1 ? "\n    GROUP BY " : ", ", i);
	appendStringInfoChar(&sql, ' ');
	return sql.data;
}

char *
proposal_partition_column(const Proposal *proposal)
{
	List *read = list_copy(proposal->dimensions);

	foreach_ptr(ProposedSource, source, proposal->sources)
		read = list_concat(read, source->keys);
	foreach_node(Var, var, pull_var_clause((Node *) read, 0))
		if (var->varno == FACT_SOURCE + 1 &&
			(var->vartype == DATEOID || var->vartype == TIMESTAMPOID ||
			 var->vartype == TIMESTAMPTZOID))
			return get_attname(relid_of(proposal, var->varno), var->varattno, false);
	return NULL;
}
