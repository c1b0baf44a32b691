/*
 * data_names.c
 *	  The names of a cube's relations in cuboid_data.
 */
#include "postgres.h"

#include "base/table.h"
#include "catalog/data_names.h"

char *
data_relation_name(const char *cube, const char *suffix)
{
	return psprintf("%s_%s", cube, suffix);
}

char *
layer_table_name(const char *cube, int lookup, int layer)
{
	Assert(lookup >= 0 && layer >= 0 && (lookup == 0 || layer == 0));
	return lookup > 0 ? psprintf("%s_snapshot_%d", cube, lookup)
					  : psprintf("%s_layer_%d", cube, layer);
}

char *
dictionary_table_name(const char *cube, int lookup)
{
	return lookup > 0 ? psprintf("%s_tries_%d", cube, lookup)
					  : data_relation_name(cube, "dictionary");
}

Oid
readers_relid(const char *cube)
{
	return own_relid(DATA_SCHEMA, dictionary_table_name(cube, 0));
}
