-- The change log holds each write once, shows it to nobody, stays small, and forgets on request.
\i test/lib/checks.sql
SET cuboid.force = on;
SET client_min_messages = warning;
\pset null none

CREATE TABLE branch (id integer PRIMARY KEY, town text);
CREATE TABLE loan (id integer, month integer, branch integer, borrower text, amount integer)
PARTITION BY LIST (month);
CREATE TABLE loan_1 PARTITION OF loan FOR VALUES IN (1);
CREATE TABLE loan_2 PARTITION OF loan FOR VALUES IN (2);
INSERT INTO branch VALUES (1, 'Ely'), (2, 'Rye');
INSERT INTO loan SELECT i, 1 + i % 2, CASE i % 100 WHEN 0 THEN 2 WHEN 1 THEN 3 ELSE 1 END, 'b' || i % 50, i FROM generate_series(1, 6000) i;
ANALYZE branch, loan;
SELECT cube_create('loans', $$
    SELECT month, town, borrower, count(*), sum(amount)
    FROM loan LEFT JOIN branch ON branch.id = branch GROUP BY 1, 2, 3 $$,
    '{"partition_by": "month", "segment": 1}');
SELECT cube_build('loans') IS NOT NULL AS built;
SELECT id AS cube FROM cuboid.cube_catalog WHERE name = 'loans' \gset

CREATE VIEW state AS
SELECT same, cubes, live, (SELECT count(*) FROM cuboid.change_log WHERE feed > 0) AS entries,
       EXISTS (TABLE cuboid.marks) AS marked
FROM compare($$SELECT month, town, borrower, count(*), sum(amount)
               FROM loan LEFT JOIN branch ON branch.id = branch WHERE month IN (1, 2) GROUP BY 1, 2, 3$$);

-- Calls the triggers' function for both sides of every place that a row could have, and of others.
CREATE FUNCTION log_everything() RETURNS void LANGUAGE sql
BEGIN ATOMIC
    SELECT FROM (SELECT count(cuboid.log_write(cube, 0, relid, format('(%s,%s)', block, line)::tid, is_old))
                 FROM unnest(ARRAY[:cube, 0, -1]) cube,
                      unnest('{loan_1, loan, branch, branch_pkey, state, -}'::regclass[]) relid,
                      unnest(ARRAY[0, 18, 19, 20, 21, 999999, 4294967295]) block,
                      (SELECT generate_series(0, 200) UNION SELECT 65535) lines (line),
                      unnest(ARRAY[false, true]) is_old) calls;
END;

-- Nobody can forge an entry: not for the rows of others, nor for those it has only locked.
CREATE ROLE regress_log_nobody;
SET ROLE regress_log_nobody;
SELECT log_everything();
RESET ROLE;
BEGIN;
LOCK loan, branch IN ROW EXCLUSIVE MODE;
SELECT count(*) FROM (SELECT FROM loan_1 FOR UPDATE) locked;
SELECT log_everything();
SAVEPOINT undone;
DELETE FROM loan WHERE id < 10;
INSERT INTO loan VALUES (7000, 1, 1, 'b1', 1);
ROLLBACK TO undone;
SELECT log_everything();
COMMIT;
TABLE state;

-- Nobody can repeat one, or log half of an update: here, in a savepoint, or after a fold.
BEGIN;
INSERT INTO loan VALUES (7000, 1, 1, 'b1', 1);
UPDATE loan SET amount = amount + 1 WHERE id IN (2, 7000);
DELETE FROM loan WHERE id = 4;
UPDATE branch SET town = 'Deal' WHERE id = 2;
SELECT log_everything();
SAVEPOINT inner_one;
SELECT log_everything();
UPDATE loan SET month = 2 WHERE id = 6;
SELECT log_everything();
RELEASE inner_one;
SELECT log_everything();
TABLE state;
SELECT cube_fold('loans') > 0 AS folded;
SELECT log_everything();
COMMIT;
SELECT same, cubes, live, marked FROM state;
SELECT cube_build('loans') IS NOT NULL AS built;

-- Nor can a call get in before the trigger, and have its entry rolled back alone.
CREATE FUNCTION log_and_undo() RETURNS boolean LANGUAGE plpgsql AS $$
BEGIN
    PERFORM log_everything();
    RAISE SQLSTATE 'UUNDO';
EXCEPTION WHEN SQLSTATE 'UUNDO' THEN
    RETURN false;
END $$;
CREATE TRIGGER before_cuboid AFTER UPDATE ON loan FOR EACH ROW WHEN (log_and_undo())
EXECUTE FUNCTION suppress_redundant_updates_trigger();
UPDATE loan SET amount = 0 WHERE id = 8;
DROP TRIGGER before_cuboid ON loan;
TABLE state;

-- A writer needs no right to the log, and gets none.  Neither does the owner of a table.
GRANT INSERT ON loan TO regress_log_nobody;
ALTER TABLE branch OWNER TO regress_log_nobody;
SET ROLE regress_log_nobody;
INSERT INTO loan VALUES (7001, 2, 1, 'b1', 1);
TABLE cuboid.change_log;
TABLE cuboid.ledgers;
INSERT INTO cuboid.change_log VALUES (1, 1, 1, '');
DELETE FROM cuboid.change_log;
RESET ROLE;
ALTER TABLE branch OWNER TO CURRENT_USER;
TABLE state;
ANALYZE cuboid.change_log;
SELECT attname FROM pg_stats WHERE schemaname = 'cuboid' AND tablename = 'change_log' ORDER BY 1;

-- A statement may go on writing after a job that it has called.
WITH late AS (INSERT INTO loan VALUES (7002, 1, 1, 'late', 5)) SELECT cube_fold('loans');
SELECT same, cubes, marked FROM state;
UPDATE loan SET amount = amount + 1 WHERE id IN (1, 3, 5) RETURNING cube_build('loans') IS NOT NULL AS built;
WITH late AS (DELETE FROM loan WHERE id = 7) SELECT cube_build('loans', force => true) IS NOT NULL AS built;
SELECT same, cubes, marked FROM state;
SELECT cube_build('loans') IS NOT NULL AS built;

-- A partition that comes and goes takes its changes with it.
CREATE TABLE loan_3 PARTITION OF loan FOR VALUES IN (3);
INSERT INTO loan VALUES (7003, 3, 1, 'brief', 5), (7004, 1, 1, 'stays', 5);
DROP TABLE loan_3;
SELECT * FROM compare('SELECT borrower, sum(amount) FROM loan GROUP BY 1');
CREATE TABLE guest AS SELECT id, 3 AS month, branch, borrower, amount FROM loan WHERE id < 20;
ALTER TABLE loan ATTACH PARTITION guest DEFAULT;
DELETE FROM loan WHERE month = 3 AND id = 1;
UPDATE loan SET month = 3 WHERE id = 21;
ALTER TABLE loan DETACH PARTITION guest;
DROP TABLE guest;
SELECT * FROM compare('SELECT borrower, sum(amount) FROM loan GROUP BY 1');
SELECT cube_fold('loans');
SELECT * FROM compare('SELECT borrower, sum(amount) FROM loan GROUP BY 1');

-- cube_verify finds a damaged correction, which has the latest id of all that is stored.
BEGIN;
UPDATE cuboid_data.loans_layer_0 SET payload = set_byte(payload, 9, get_byte(payload, 9) # 1)
WHERE segment = (SELECT max(segment) FROM cuboid_data.loans_layer_0);
SELECT fault FROM cube_verify('loans');
ROLLBACK;

-- Without a sound ledger no segment is trusted.  A build, even of one range, starts a new one.
CREATE FUNCTION stray_blocks() RETURNS bigint LANGUAGE sql AS $$
    SELECT count(*) FROM cuboid_data.loans_layer_0
    WHERE segment NOT IN (SELECT id FROM cuboid.segment_catalog) $$;
UPDATE cuboid.ledgers SET body = set_byte(body, 3, get_byte(body, 3) # 1);
SELECT same, cubes, live, marked FROM state;
INSERT INTO loan VALUES (7005, 1, 1, 'after the damage', 5);
SELECT cube_build('loans', '1', '2') IS NOT NULL AS built;
SELECT same, cubes, live, marked FROM state;
SELECT cube_build('loans') IS NOT NULL AS built;
SELECT same, cubes, live, stray_blocks(), (SELECT count(*) FROM cube_verify('loans')) AS faults FROM state;
UPDATE loan SET borrower = 'folded' WHERE id = 30;
SELECT cube_fold('loans');
DELETE FROM cuboid.ledgers;
SELECT cube_merge('loans', '1', '3') IS NOT NULL AS merged;
SELECT cube_fold('loans');
SELECT same, cubes, live, marked FROM state;
CALL cube_maintain('loans');
SELECT same, cubes, live, stray_blocks(), (SELECT count(*) FROM cube_verify('loans')) AS faults FROM state;

-- Erasure.  The log has a deleted value until it is folded, and a dictionary until it starts anew.
CREATE FUNCTION traces(value text, OUT in_log boolean, OUT in_dictionary boolean, OUT corrected boolean) AS $$
    SELECT EXISTS (SELECT FROM cuboid.change_log WHERE position(value::bytea IN entry) > 0),
           EXISTS (SELECT FROM cuboid_data.loans_dictionary WHERE position(value::bytea IN trie) > 0),
           stray_blocks() > 0
$$ LANGUAGE sql;
INSERT INTO loan VALUES (8001, 1, 1, 'Quentin', 1), (8002, 1, 1, 'Xanthe', 1), (8003, 1, 1, 'Zebedee', 1);
SELECT cube_fold('loans');
DELETE FROM loan WHERE borrower = 'Quentin';
SELECT * FROM traces('uentin');
SELECT cube_build('loans', force => true) IS NOT NULL AS built;
SELECT * FROM traces('uentin');

DELETE FROM loan WHERE borrower = 'Xanthe';
CALL cube_maintain('loans');
SELECT * FROM traces('anthe');
SET cuboid.erase_after = 0;
CALL cube_maintain('loans');
SELECT * FROM traces('anthe');

-- Once that is done, there is nothing more to do.
SELECT max(job) AS job FROM cuboid.jobs \gset
CALL cube_maintain('loans');
SELECT count(*) AS jobs FROM cuboid.jobs WHERE job > :job;

-- The same for a value that was deleted under a mark.
DELETE FROM loan WHERE id BETWEEN 4000 AND 6000 OR borrower = 'Zebedee';
CALL cube_maintain('loans');
SELECT * FROM traces('ebedee');
RESET cuboid.erase_after;
TABLE state;

-- A build that replaces most of a cube replaces all of it, and so erases.
CREATE TABLE member (day int, email text);
INSERT INTO member VALUES (1, 'ann'), (2, 'bob'), (2, 'Yolanda');
SELECT cube_replace('members', 'SELECT count(DISTINCT email) FROM member',
                    '{"partition_by": "day", "segment": 1}') IS NOT NULL AS built;
\set erased 'SELECT NOT EXISTS (SELECT FROM cuboid_data.members_dictionary d WHERE strpos(d::text, encode(''olanda'', ''hex'')) > 0) AS erased'
DELETE FROM member WHERE email = 'Yolanda';
:erased;
SELECT cube_build('members') IS NOT NULL AS built;
:erased;
DROP TABLE member CASCADE;

-- The log is bounded when nobody consumes it.  Its size is estimated from a random sample.
SET cuboid.change_log_limit = 2000;
DO $$ BEGIN
    FOR i IN 1 .. 24 LOOP
        UPDATE loan SET amount = amount + 1 WHERE id <= 500;
        COMMIT;
    END LOOP;
END $$;
SELECT same, cubes, marked, entries < 8000 AS bounded FROM state;
RESET cuboid.change_log_limit;
SELECT cube_build('loans') IS NOT NULL AS built;
TABLE state;

-- Fifty cubes on a table share one entry, which stays until the last has consumed it.
SELECT count(cube_create('loans_' || i, 'SELECT branch, sum(amount) FROM loan_2 GROUP BY 1')),
       count(cube_build('loans_' || i))
FROM generate_series(1, 50) i;
UPDATE loan SET amount = 1 WHERE id = 1;
SELECT count(*) FILTER (WHERE feed & 4294967295 = 'loan_2'::regclass::bigint) AS for_fifty,
       count(*) FILTER (WHERE feed & 4294967295 = 'loan'::regclass::bigint) AS for_one,
       (SELECT count(*) FROM cuboid.marks) AS marks
FROM cuboid.change_log WHERE feed > 0;
SELECT sum(cube_fold('loans_' || i)) + cube_fold('loans') AS rows FROM generate_series(1, 49) i;
SELECT entries FROM state;
SELECT cube_fold('loans_50');
SELECT entries FROM state;
SELECT same, live FROM compare('SELECT branch, sum(amount) FROM loan_2 GROUP BY 1');
SELECT count(cube_drop('loans_' || i)) FROM generate_series(1, 50) i;

-- cube_create names the indexes that changes need, for tables that are not small.
RESET client_min_messages;
CREATE TABLE payment AS SELECT i AS id, i % 3 AS branch, i % 90 AS payer, i % 12 AS month
FROM generate_series(1, 30000) i;
\set create 'SELECT cube_create(''payments'', ''SELECT month, town, count(DISTINCT payer) FROM payment JOIN branch ON branch.id = branch GROUP BY 1, 2'', ''{"partition_by": "month"}'')'
:create;
SELECT cube_drop('payments');
CREATE INDEX ON payment (branch);
CREATE INDEX ON payment (payer, id);
CREATE INDEX ON payment (month);
:create;

SET client_min_messages = warning;
SELECT cube_drop('payments'), cube_drop('loans');
DROP FUNCTION log_and_undo, log_everything, stray_blocks, traces;
DROP VIEW state;
DROP TABLE loan, branch, payment;
DROP ROLE regress_log_nobody;
