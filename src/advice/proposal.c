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
#include "query/expr.h"

/* Sets numbers[varno] to the varno of the same source in "merged", which it may add. */
static void
merge_source(List **merged, const ProposedSource *source, int varno, int *numbers)
{
	for (numbers[varno] = 1; numbers[varno] <= list_length(*merged); numbers[varno]++)
	{
		const ProposedSource *other = list_nth(*merged, numbers[varno] - 1);
		List *keys = renumber_vars(source->keys, numbers);

		if (other->relid == source->relid && list_length(keys) == list_length(other->keys) &&
			list_difference(keys, other->keys) == NIL)
			return;
	}

	ProposedSource *added = palloc(sizeof(ProposedSource));

	*added = (ProposedSource){source->relid, renumber_vars(source->keys, numbers)};
	*merged = lappend(*merged, added);
}

int *
sources_merge(List **sources, const List *more)
{
	if (*sources != NIL && source_table(*sources, FACT_SOURCE) != source_table(more, FACT_SOURCE))
		return NULL;

	List *merged = list_copy(*sources);
	int *numbers = palloc0((list_length(more) + 1) * sizeof(int));

	for (int i = 0; i < list_length(more); i++)
		merge_source(&merged, list_nth(more, i), i + 1, numbers);
	if (list_length(merged) > MAX_SOURCES)
		return NULL;
	*sources = merged;
	return numbers;
}

Proposal *
proposal_trim(const Proposal *proposal, SourceSet sources)
{
	Proposal *trimmed = palloc0(sizeof(Proposal));
	int numbers[MAX_SOURCES + 1] = {0};

	for (int i = 0; i < list_length(proposal->sources); i++)
		if (sources & source_bit(i))
			merge_source(&trimmed->sources, list_nth(proposal->sources, i), i + 1, numbers);
	trimmed->filter = renumber_vars(proposal->filter, numbers);
	trimmed->dimensions = renumber_vars(proposal->dimensions, numbers);
	trimmed->aggregates = renumber_vars(proposal->aggregates, numbers);
	return trimmed;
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
	if (proposal->filter != NIL)
		appendStringInfo(&sql, "\n    WHERE %s", print_list(&printer, proposal->filter, " AND "));
	for (int i = 1; i <= list_length(proposal->dimensions); i++)
		appendStringInfo(&sql, "%s%d", i == 1 ? "\n    GROUP BY " : ", ", i);
	appendStringInfoChar(&sql, ' ');
	return sql.data;
}

char *
proposal_partition_column(const Proposal *proposal)
{
	List *read = NIL;

	foreach_ptr(Expr, dimension, proposal->dimensions)
		if (type_of(dimension) != BOOLOID)
			read = lappend(read, dimension);
	foreach_ptr(ProposedSource, source, proposal->sources)
		read = list_concat(read, source->keys);
	foreach_node(Var, var, pull_var_clause((Node *) read, 0))
		if (var->varno == FACT_SOURCE + 1 &&
			(var->vartype == DATEOID || var->vartype == TIMESTAMPOID ||
			 var->vartype == TIMESTAMPTZOID))
			return get_attname(source_table(proposal->sources, FACT_SOURCE), var->varattno, false);
	return NULL;
}
