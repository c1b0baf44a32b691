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

/* "what" is "model" or "cube", and "key" is a field that only such a descriptor has. */
extern JsonbValue *descriptor_root(Jsonb *document, const char *what, const char *key);

extern JsonbValue *field(JsonbValue *object, const char *key);
extern JsonbValue *field_required(JsonbValue *object, const char *key, const char *owner);
extern List *field_list(JsonbValue *object, const char *key);

/* Without the blanks around it. */
extern char *field_text(JsonbValue *object, const char *key);
extern char *field_required_text(JsonbValue *object, const char *key, const char *owner);

/* Kylin's name as PostgreSQL would fold it, without blanks or quotes around it. */
extern char *kylin_name(const char *name);

#endif
