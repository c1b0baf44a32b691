/*
 * form.h
 *	  The dimensions that meet a need, once a sample tells how many values its columns have.
 *
 * Sets of dimensions and of conditions are columns of the sample.
 */
#ifndef CUBOID_FORM_H
#define CUBOID_FORM_H

#include "advice/needs.h"
#include "advice/star_sample.h"

/* The needs of one fact table, in the terms of one list of sources. */
typedef struct Fact
{
	List *sources;
	SourceSet joined; /* those that the needs read */
	List *needs;
	List *aggregates; /* those of all the needs */
	StarSample *sample;
	double rows;
	double pages;
	int *inputs; /* by aggregate: the sample's column for its arguments, or -1 if they read none */
} Fact;

/* A cuboid that a form asks for. */
typedef struct Shape
{
	const struct Form *form;
	Bitmapset *columns;
	int64 grain; /* of its finest level of a time, or 0 for all levels */
	double cells;
} Shape;

/* A dimension whose conditions would let the scan skip blocks, if cells were sorted by it. */
typedef struct Sieve
{
	Expr *dimension;
	int column;
	double share; /* of the rows, that meet those conditions */
} Sieve;

typedef struct Form
{
	const Need *need;
	const Fact *fact;
	Bitmapset *filter; /* the cube's WHERE */
	List *dimensions;
	List *levels;		 /* those among them that stand for the levels of a time */
	bool cuts_time;		 /* some other one would become levels in a cube that has any */
	Bitmapset *measures; /* places among the fact's aggregates */
	List *shapes;		 /* the first has every dimension */
	const Shape *read;	 /* the one that gives most of an answer */
	List *sieves;
	double rows;		/* that the cube holds */
	double passing;		/* rows that meet the level's conditions */
	double returned;	/* rows of the scan */
	bool is_finished;	/* those are the level's groups, so the scan can find the best of them */
	double pages;		/* of the tables that the scan replaces */
	double other_pages; /* and of those that it is joined to */
} Form;

/* Draws the sample of all that the needs' forms could have. */
extern void fact_sample(Fact *fact);

/* A filtered form has the need's filter as its WHERE, and no dimensions for it. */
extern Form *form_create(const Fact *fact, const Need *need, bool is_filtered);

#endif
