/*
 * cuboid_roaring.c
 *	  The whole of the library cuboid_roaring; see croaring.h.
 */
#include "postgres.h"

#include "measure/croaring.h"

const CRoaring cuboid_roaring = {
	roaring_bitmap_free,
	roaring_bitmap_get_cardinality,
	roaring_bitmap_of_ptr,
	roaring_bitmap_or_inplace,
	roaring_bitmap_portable_deserialize_safe,
	roaring_bitmap_portable_serialize,
	roaring_bitmap_portable_size_in_bytes,
	roaring_bitmap_run_optimize,
	roaring_bitmap_to_uint32_array,
};
