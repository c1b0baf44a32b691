/*
 * descriptor.h
 *	  Reading the JSON of Apache Kylin's descriptors.
 *
 * Keys are found in any letter case, and those we do not ask for are ignored.  A field that is
 * absent, null or empty is one thing, and a NULL object has no fields.
 */
#ifndef CUBOID_DESCRIPTOR_H
#define CUBOID_DESCRIPTOR_H

#include "base/json.h"

/* Even if the field is empty, which tells the kinds of descriptor apart. */
extern bool field_exists(JsonbValue *object, const char *key);

extern JsonbValue *field(JsonbValue *object, const char *key);
extern JsonbValue *field_required(JsonbValue *object, const char *key, const char *owner);
extern List *field_list(JsonbValue *object, const char *key);
extern bool field_flag(JsonbValue *object, const char *key, bool if_absent);
extern int field_integer(JsonbValue *object, const char *key); /* 0 if absent */

/* Whether the field is this word, in any letter case. */
extern bool field_is(JsonbValue *object, const char *key, const char *word);

/* Without the blanks around it. */
extern char *field_text(JsonbValue *object, const char *key);
extern char *field_required_text(JsonbValue *object, const char *key, const char *owner);

/* Kylin's name as PostgreSQL would fold it, without blanks or quotes around it. */
extern char *kylin_name(const char *name);

#endif
