/*
 * json.h
 *	  Typed reading of options.  "what" names the value in the error that a wrong type raises.
 */
#ifndef CUBOID_JSON_H
#define CUBOID_JSON_H

#include "nodes/pg_list.h"
#include "utils/jsonb.h"

extern JsonbValue *json_root(Jsonb *document);

/*
 * The members of an object, in the order of "keys"; NULL for one that is absent or null.  Keys are
 * found by name_require().
 */
extern JsonbValue **json_members(JsonbValue *object, const char *what, const char *const *keys,
								 int count);

/* The elements of an array, as JsonbValues. */
extern List *json_elements(JsonbValue *array, const char *what);

extern char *json_string(JsonbValue *value, const char *what);
extern bool json_boolean(JsonbValue *value, const char *what);
extern double json_number(JsonbValue *value, const char *what);

#endif
