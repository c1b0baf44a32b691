/*
 * cluster.h
 *	  The nodes and shards of a Citus cluster, and running commands on them.
 *
 * A command runs as the current user on a connection of its own, and commits by itself.  A node
 * that fails gets no more commands, and the others go on.
 */
#ifndef CUBOID_CITUS_CLUSTER_H
#define CUBOID_CITUS_CLUSTER_H

#include "nodes/pg_list.h"

typedef struct Host
{
	char *name;
	char *port;
	char *address; /* name:port */
	List *shards;  /* the ids, as strings, of its shards of the table */
	char *failure; /* the first error, or NULL */
} Host;

typedef struct Command
{
	Host *host;
	char *shard;  /* NULL if it is for the whole node */
	char *sql;	  /* one statement, which returns one value at most */
	char *result; /* empty for NULL; NULL unless it succeeded */
} Command;

extern bool cluster_is_coordinator(void);

/* Whether our transaction is open on other nodes too, where a command could wait for it forever. */
extern bool cluster_in_transaction(void);

/* Every active node, with or without shards of the table. */
extern List *cluster_hosts(Oid table);

/* Runs on all nodes at once, and at most "width" commands at a time on each. */
extern void cluster_run(List *commands, int width);

/* An error, which names the nodes, if any has failed.  "action" is a verb with its object. */
extern void cluster_check(List *hosts, const char *action);

#endif
