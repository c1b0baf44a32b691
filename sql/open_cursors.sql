-- A cube keeps its tables for as long as a query of the same connection reads them.
\i test/lib/checks.sql
SET cuboid.force = on;
CREATE TABLE kiosk (id integer PRIMARY KEY, town text);
CREATE TABLE ticket (day integer, kiosk integer, x integer);
INSERT INTO kiosk VALUES (1, 'Ely'), (2, 'Rye');
INSERT INTO ticket SELECT i % 3, 1 + i % 2, i FROM generate_series(1, 12) i;
SELECT cube_create('tickets',
    'SELECT kiosk, town, sum(x) FROM ticket JOIN kiosk ON id = kiosk GROUP BY 1, 2',
    '{"derived": ["town"]}');
SELECT cube_build('tickets') IS NOT NULL AS built;
\set query 'SELECT town, sum(x) FROM ticket JOIN kiosk ON id = kiosk GROUP BY 1 ORDER BY 1'
SELECT * FROM compare(:'query');

BEGIN;
DECLARE towns CURSOR FOR :query;
SAVEPOINT attempt;
SELECT cube_drop('tickets');
ROLLBACK TO attempt;
SELECT cube_alter('tickets', '{"derived": []}');
ROLLBACK TO attempt;

-- What drops no table leaves the cursor with the answer of its snapshot.
INSERT INTO ticket VALUES (0, 1, 1000);
SELECT cube_alter('tickets', '{"partition_by": "day"}');
SELECT cube_build('tickets') IS NOT NULL AS built;
FETCH ALL towns;
CLOSE towns;

-- A cursor that was rolled back holds nothing.
SAVEPOINT attempt;
DECLARE towns CURSOR FOR :query;
FETCH towns;
ROLLBACK TO attempt;
SELECT cube_alter('tickets', '{"derived": []}');
SELECT cube_build('tickets') IS NOT NULL AS built;
DECLARE kept CURSOR WITH HOLD FOR :query;
COMMIT;
SELECT cube_drop('tickets');
FETCH ALL kept;
CLOSE kept;
DROP TABLE ticket, kiosk;
