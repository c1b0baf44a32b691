/*
 * literals.h
 *	  Values as text, and text as a literal of SQL.
 */
#ifndef CUBOID_LITERALS_H
#define CUBOID_LITERALS_H

/* What its type's output function gives.  It must not be NULL. */
extern char *value_text(Datum value, Oid type);

/* Between tags that it does not contain. */
extern char *dollar_quoted(const char *text);

#endif
