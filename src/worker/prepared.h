/*
 * prepared.h
 *	  The prepared transactions of a database, whose ends call for a pass as commits do.
 *
 * No callback runs where one is committed, which may be by replication or after a restart.  So
 * PREPARE wakes the worker, and from then on its id is watched.
 */
#ifndef CUBOID_PREPARED_H
#define CUBOID_PREPARED_H

/* The oldest.  The others wait for the end of one of these, or for any write. */
#define MAX_PREPARED 32

typedef struct Prepared
{
	int count;
	TransactionId ids[MAX_PREPARED];
} Prepared;

/* Those of this database.  The caller has an active snapshot. */
extern Prepared prepared_read(void);

/* Needs no transaction and no database. */
extern bool prepared_any_ended(const Prepared *prepared);

#endif
