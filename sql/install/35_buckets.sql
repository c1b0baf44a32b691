-- What the levels of a time are made of.  A bucket is "width" microseconds or so many months.
CREATE FUNCTION cuboid.bucket_of(at anyelement, width bigint, months integer, zone text)
	RETURNS bigint AS 'MODULE_PATHNAME', 'cuboid_bucket_of'
	LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION cuboid.bucket_of IS 'the number of the bucket that a time lies in';

CREATE FUNCTION cuboid.bucket_start(bucket bigint, of_type anyelement, width bigint,
		months integer, zone text)
	RETURNS anyelement AS 'MODULE_PATHNAME', 'cuboid_bucket_start'
	LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION cuboid.bucket_start IS 'the first time in the bucket of that number';

GRANT EXECUTE ON FUNCTION cuboid.bucket_of, cuboid.bucket_start TO PUBLIC;

