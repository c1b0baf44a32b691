/*
 * recommend.c
 *	  Cubes for a list of queries: one for each fact table, as far as the limits allow.
 */
#include "postgres.h"

#include "mb/pg_wchar.h"
#include "miscadmin.h"
#include "utils/builtins.h"
#include "utils/json.h"
#include "utils/lsyscache.h"

#include "advice/needs.h"
#include "advice/parameters.h"
#include "advice/recommend.h"
#include "advice/typing.h"
#include "base/compat.h"
#include "base/json.h"
#include "base/names.h"
#include "base/recover.h"
#include "catalog/cube.h"
#include "catalog/definition.h"
#include "model/create.h"
#include "query/ctes.h"
#include "query/expr.h"
#include "query/flatten.h"

/* Leaves room for a number. */
#define MAX_BASE_NAME (MAX_CUBE_NAME - 6)

typedef struct Advisor
{
	MemoryContext context;
	const char *text; /* the query being read */
	List *found;	  /* what it needs */
	List *proposals;
} Advisor;

/* It is an error if cube_create() would refuse it. */
static void
check_proposal(const Proposal *proposal)
{
	model_create(definition_parse(proposal_query(proposal)), json_parse("{}"));
}

static bool
find_needs(Node *node, Advisor *advisor)
{
	if (node == NULL)
		return false;
	if (!IsA(node, Query))
		return expression_tree_walker(node, find_needs, advisor);
	if (is_grouping_level((Query *) node))
	{
		Proposal *proposal = level_needs((Query *) node);

		if (proposal != NULL)
		{
			check_proposal(proposal);
			advisor->found = lappend(advisor->found, proposal);
		}
	}
	return query_tree_walker((Query *) node, find_needs, advisor, 0);
}

static void
read_query(void *argument)
{
	Advisor *advisor = argument;

	MemoryContextSwitchTo(advisor->context);
	foreach_node(RawStmt, statement, parse_normalized(advisor->text))
	{
		foreach_node(Query, query, analyze_untyped(statement, advisor->text))
		{
			inline_ctes(query);
			find_needs((Node *) query, advisor);
		}
	}
}

static void
adopt(Advisor *advisor, Proposal *proposal)
{
	ListCell *earlier;

	foreach(earlier, advisor->proposals)
	{
		Proposal *merged = proposals_merge(lfirst(earlier), proposal);

		if (merged != NULL)
		{
			lfirst(earlier) = merged;
			return;
		}
	}
	advisor->proposals = lappend(advisor->proposals, proposal);
}

static char *
dollar_quoted(const char *text)
{
	const char *quote = "$$";

	for (int i = 1; strstr(text, quote) != NULL; i++)
		quote = psprintf("$q%d$", i);
	return psprintf("%s%s%s", quote, text, quote);
}

static char *
create_call(const Proposal *proposal, List **names)
{
	char *name = get_rel_name(((ProposedSource *) linitial(proposal->sources))->relid);
	char *column = proposal_partition_column(proposal);
	StringInfoData options;

	name[pg_mbcliplen(name, (int) strlen(name), MAX_BASE_NAME)] = '\0';
	initStringInfo(&options);
	if (column != NULL)
	{
		appendStringInfoString(&options, "{\"partition_by\": ");
		escape_json(&options, column);
		appendStringInfoChar(&options, '}');
	}
	return psprintf("SELECT cube_create(%s, %s%s%s);", quote_literal_cstr(name_claim(name, names)),
					dollar_quoted(proposal_query(proposal)), column != NULL ? ", " : "",
					column != NULL ? quote_literal_cstr(options.data) : "");
}

List *
cubes_recommended(List *queries)
{
	Advisor advisor = {.context = CurrentMemoryContext};
	List *names = NIL;
	List *calls = NIL;

	for (int i = 0; i < list_length(queries); i++)
	{
		CHECK_FOR_INTERRUPTS();
		advisor.text = list_nth(queries, i);
		advisor.found = NIL;

		ErrorData *error = advisor.text != NULL ? run_recoverably(read_query, &advisor) : NULL;

		if (error != NULL)
			ereport(NOTICE, errmsg("skipping query %d: %s", i + 1, error->message));
		foreach_ptr(Proposal, proposal, advisor.found)
			adopt(&advisor, proposal);
	}
	foreach_ptr(Cube, cube, cubes_all())
		names = lappend(names, cube->name);
	foreach_ptr(Proposal, proposal, advisor.proposals)
		calls = lappend(calls, create_call(proposal, &names));
	return calls;
}
