CREATE SEQUENCE cuboid.cube_ids;
COMMENT ON SEQUENCE cuboid.cube_ids IS 'ids of cubes';
SELECT pg_catalog.pg_extension_config_dump('cuboid.cube_ids', '');

CREATE TABLE cuboid.cube_catalog (
	id bigint PRIMARY KEY,
	name text COLLATE "C" NOT NULL UNIQUE,
	definition regclass NOT NULL,
	fact regclass NOT NULL,
	options jsonb NOT NULL
) USING heap;
COMMENT ON TABLE cuboid.cube_catalog IS 'the cubes of this database; see the view cuboid.cubes';
SELECT pg_catalog.pg_extension_config_dump('cuboid.cube_catalog', '');

CREATE SEQUENCE cuboid.segment_ids;
COMMENT ON SEQUENCE cuboid.segment_ids IS 'ids of segments';
SELECT pg_catalog.pg_extension_config_dump('cuboid.segment_ids', '');

CREATE SEQUENCE cuboid.segment_revisions;
COMMENT ON SEQUENCE cuboid.segment_revisions IS 'tells apart the versions of a segment''s row';
SELECT pg_catalog.pg_extension_config_dump('cuboid.segment_revisions', '');

-- The columns are the fields of a Segment, in src/catalog/segment.h.
CREATE TABLE cuboid.segment_catalog (
	cube_id bigint,
	id bigint,
	revision bigint NOT NULL,
	job bigint NOT NULL,
	range_start bigint NOT NULL,
	range_end bigint NOT NULL,
	flags bigint NOT NULL,
	rows bigint NOT NULL,
	rows_checksum bigint NOT NULL,
	format bigint NOT NULL,
	written bigint NOT NULL,
	unmatched bigint NOT NULL,
	generation bigint NOT NULL,
	version bigint NOT NULL,
	checksum bigint NOT NULL,
	fingerprints bigint[] NOT NULL,
	waiting bigint[] NOT NULL,
	code_limits bigint[] NOT NULL,
	key_order bigint[] NOT NULL,
	slot_extents bigint[] NOT NULL,
	cuboids bigint[] NOT NULL,
	PRIMARY KEY (cube_id, id)
) USING heap;
COMMENT ON TABLE cuboid.segment_catalog IS 'the built ranges; see the view cuboid.segments';
SELECT pg_catalog.pg_extension_config_dump('cuboid.segment_catalog', '');

-- Backends cache both tables, and must learn of the rows that a restore copies in.
CREATE FUNCTION cuboid.catalog_changed() RETURNS trigger
	AS 'MODULE_PATHNAME', 'cuboid_catalog_changed' LANGUAGE c;
COMMENT ON FUNCTION cuboid.catalog_changed IS 'makes every backend read the catalog again';

CREATE TRIGGER changed AFTER INSERT OR UPDATE OR DELETE OR TRUNCATE ON cuboid.cube_catalog
	EXECUTE FUNCTION cuboid.catalog_changed();
ALTER TABLE cuboid.cube_catalog ENABLE ALWAYS TRIGGER changed;

-- See src/lifecycle/adoption.h.
CREATE TRIGGER restoring BEFORE INSERT ON cuboid.cube_catalog
	EXECUTE FUNCTION cuboid.catalog_changed();
ALTER TABLE cuboid.cube_catalog ENABLE ALWAYS TRIGGER restoring;

CREATE TRIGGER changed AFTER INSERT OR UPDATE OR DELETE OR TRUNCATE ON cuboid.segment_catalog
	EXECUTE FUNCTION cuboid.catalog_changed();
ALTER TABLE cuboid.segment_catalog ENABLE ALWAYS TRIGGER changed;

-- Only the update from 0.1.0 fills it: see src/catalog/collations.c.  A restore needs none of it.
CREATE TABLE cuboid.inherited_collations (
	collation_id bigint PRIMARY KEY,
	version text COLLATE "C" NOT NULL
) USING heap;
COMMENT ON TABLE cuboid.inherited_collations IS 'the versions that segments of 0.1.0 were built with';
