/*
 * json.h
 *	  Typed reading of options.  "what" names the value in the error that a wrong type raises.
 *
 * What can mean only one thing is accepted: "true" for true, "3" for 3 and the reverse, and a lone
 * value for a list of one.  "what" is the bare key, such as "budget"; the messages quote it.
 */
#ifndef CUBOID_JSON_H
#define CUBOID_JSON_H

#include "nodes/pg_list.h"
#include "utils/jsonb.h"

extern Jsonb *json_parse(const char *text);

/* Points into the document. */
extern JsonbValue *json_root(Jsonb *document);
extern JsonbValue *json_from_string(const char *string);

/*
 * The members of an object, in the order of "keys"; NULL for one that is absent or null.  Keys are
 * found by name_require().  A NULL or null object has no members.
 */
extern JsonbValue **json_members(JsonbValue *object, const char *what, const char *const *keys,
								 int count);

/* The members of an object with any keys, as JsonbPairs. */
extern List *json_pairs(JsonbValue *object, const char *what);

/* The elements of an array, as JsonbValues.  A NULL or null array has none. */
extern List *json_elements(JsonbValue *array, const char *what);

extern bool json_is_array(JsonbValue *value);

extern char *json_string(JsonbValue *value, const char *what);
extern bool json_boolean(JsonbValue *value, const char *what);
extern double json_number(JsonbValue *value, const char *what);
extern int json_integer(JsonbValue *value, const char *what);

/* Reads a finite number, and returns false instead of raising an error. */
extern bool json_try_number(JsonbValue *value, double *number);

/* For errors about a value: says what was found. */
extern int errdetail_json(JsonbValue *value);

#endif
