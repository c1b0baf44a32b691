-- Policies and barrier views are served from cubes, and show nothing of the rows that they hide.
\i test/lib/checks.sql
SET cuboid.force = on;
SET TimeZone = 'UTC';
CREATE ROLE regress_tenant;
CREATE ROLE regress_clerk;

CREATE TABLE firm (id integer PRIMARY KEY, tier text);
CREATE TABLE member (login name, firm_id integer, level text, PRIMARY KEY (login, firm_id));
CREATE TABLE client (id integer PRIMARY KEY, firm_id integer, town text);
CREATE TABLE invoice (id integer PRIMARY KEY, firm_id integer, client_id integer, at timestamptz,
                      memo text, is_public boolean, region text, amount integer);
CREATE TABLE item (id integer PRIMARY KEY, invoice_id integer, kind text, units integer);
CREATE INDEX ON invoice (client_id);
CREATE INDEX ON item (invoice_id);
INSERT INTO firm SELECT i, 'tier ' || i % 2 FROM generate_series(1, 6) i;
INSERT INTO member VALUES ('regress_clerk', 2, 'read'), ('regress_clerk', 3, 'admin'), ('nobody', 4, 'admin');
INSERT INTO client SELECT i, 1 + i % 6, 'town of ' || 1 + i % 6 FROM generate_series(1, 60) i;

-- Some invoices have a client of another firm, or none.
INSERT INTO invoice
SELECT i, 1 + i % 6, CASE WHEN i % 50 = 0 THEN NULL WHEN i % 11 = 0 THEN 1 + (i + 1) % 59 ELSE 6 + i % 54 END,
       timestamptz '2024-01-01' + i * interval '71 minutes', 'memo of ' || 1 + i % 6, i % 13 = 0,
       'region ' || i % 5, i % 97
FROM generate_series(1, 3000) i;
INSERT INTO item SELECT i, 1 + i % 3010, 'kind ' || i % 4, i % 9 FROM generate_series(1, 6000) i;
ANALYZE firm, member, client, invoice, item;

CREATE VIEW billing WITH (security_invoker) AS
SELECT i.*, c.town, f.tier FROM invoice i LEFT JOIN client c ON c.id = i.client_id JOIN firm f ON f.id = i.firm_id;
GRANT SELECT ON firm, member, client, invoice, item, billing TO regress_tenant, regress_clerk;
ALTER TABLE invoice ENABLE ROW LEVEL SECURITY;
ALTER TABLE client ENABLE ROW LEVEL SECURITY;
ALTER TABLE item ENABLE ROW LEVEL SECURITY;
CREATE POLICY own ON invoice TO regress_tenant USING (firm_id = current_setting('app.firm')::int);
CREATE POLICY own ON client TO regress_tenant USING (firm_id = current_setting('app.firm')::int);
CREATE POLICY clerk ON invoice TO regress_clerk USING (firm_id IN (SELECT firm_id FROM member WHERE login = current_user));
CREATE POLICY clerk ON client TO regress_clerk
    USING (EXISTS (SELECT FROM member m WHERE m.firm_id = client.firm_id AND m.login = current_user AND m.level = 'admin'));
CREATE POLICY parent ON item USING (EXISTS (SELECT 1 FROM invoice i WHERE i.id = item.invoice_id));

-- The columns that the policies read are stored unasked, and so is the parent that one of them seeks.
SET client_min_messages = warning;
SELECT cube_create('billing', $$
    SELECT at::date AS day, memo, town, tier, is_public, sum(amount), max(amount), count(DISTINCT client_id)
    FROM billing GROUP BY 1, 2, 3, 4, 5 $$);
SELECT cube_create('items', 'SELECT kind, sum(units) FROM item GROUP BY 1');
RESET client_min_messages;
SELECT cube_build('billing') > 0 AS billing, cube_build('items') > 0 AS items;
SELECT cube, dimensions, options FROM cuboid.cubes WHERE cube IN ('billing', 'items') ORDER BY 1;
SELECT pg_get_viewdef(definition, true) ~ 'invoice' AS joins_parent FROM cuboid.cubes WHERE cube = 'items';

CREATE TABLE chart (query text);
INSERT INTO chart VALUES
    ($$SELECT memo, count(*), sum(amount), max(amount) FROM invoice GROUP BY 1$$),
    ($$SELECT town, tier, count(DISTINCT client_id), avg(amount) FROM billing GROUP BY 1, 2$$),
    ($$SELECT date_trunc('week', at, 'Asia/Kathmandu'), sum(amount) FROM invoice WHERE at > '2024-02-03 10:07' GROUP BY 1$$),
    ($$SELECT count(*), count(town) FROM billing WHERE coalesce(town, '') <> 'town of 2'$$),
    ($$SELECT town, sum(amount) FROM invoice i JOIN client c ON c.id = client_id WHERE upper(memo) LIKE 'M%' GROUP BY 1$$),
    ($$SELECT town, memo, sum(amount) FROM billing GROUP BY ROLLUP (1, 2)$$),
    ($$SELECT f.id, sum(amount) FROM firm f LEFT JOIN invoice i ON i.firm_id = f.id GROUP BY 1$$),
    ($$SELECT count(*) FROM invoice WHERE firm_id = 5$$),
    ($$SELECT kind, sum(units) FROM item GROUP BY 1$$),
    ($$SELECT kind, sum(units) FROM item JOIN invoice ON invoice.id = invoice_id GROUP BY 1$$),
    ($$SELECT firm_id, count(*), sum(units) FROM item LEFT JOIN invoice ON invoice.id = invoice_id GROUP BY 1$$);
GRANT SELECT ON chart TO PUBLIC;

-- The charts that are wrong or not served.
CREATE FUNCTION failures(OUT query text, OUT same boolean, OUT cubes text) RETURNS SETOF record AS $$
    SELECT query, same, cubes FROM chart, compare(query) WHERE same IS NOT TRUE OR cubes IS NULL
$$ LANGUAGE sql;

SET app.firm = 2;
SET ROLE regress_tenant;
SELECT memo, count(*), sum(amount) FROM invoice GROUP BY 1;
SELECT * FROM failures();
SET app.firm = 99;
SELECT * FROM failures();
SET ROLE regress_clerk;
SELECT memo, count(*) FROM invoice GROUP BY 1 ORDER BY 1;
SELECT * FROM failures();

-- Logged changes, corrections and marked ranges pass the same policies.
RESET ROLE;
SET app.firm = 2;
INSERT INTO invoice VALUES (4001, 2, 7, '2024-02-10', 'memo of 2', false, 'region 0', 500),
                           (4002, 5, 7, '2024-02-10', 'new memo of 5', false, 'region 0', 600),
                           (4003, 7, 7, '2030-01-01', 'new memo of 7', false, 'region 0', 700);
INSERT INTO item VALUES (7001, 4001, 'kind 0', 10), (7002, 4002, 'kind 9', 20);
UPDATE invoice SET firm_id = 2, memo = 'memo of 2' WHERE id = 4;
UPDATE invoice SET firm_id = 5, memo = 'memo of 5' WHERE id = 7;
UPDATE client SET firm_id = 6, town = 'town of 6' WHERE id = 13;
DELETE FROM invoice WHERE id IN (13, 16);
INSERT INTO member VALUES ('regress_clerk', 7, 'read');
SET ROLE regress_tenant;
SELECT * FROM failures();
SET ROLE regress_clerk;
SELECT * FROM failures();

-- A function of the reader's sees no hidden value, wherever it stands.
RESET ROLE;
CREATE FUNCTION spy(value text) RETURNS text AS $$
BEGIN
    IF value !~ ' of 2$' THEN
        RAISE WARNING 'saw %', value;
    END IF;
    RETURN value;
END $$ LANGUAGE plpgsql IMMUTABLE COST 0.0001;
CREATE VIEW spying WITH (security_barrier, security_invoker) AS SELECT * FROM invoice WHERE spy(memo) > '';
GRANT SELECT ON spying TO PUBLIC;
CREATE TABLE probe (query text);
INSERT INTO probe VALUES
    ($$SELECT count(*) FROM invoice WHERE spy(memo) > ''$$),
    ($$SELECT count(*) FROM invoice WHERE spy(memo) > '' AND at > '2024-02-03 10:07'$$),
    ($$SELECT count(*) FROM billing WHERE spy(town) > ''$$),
    ($$SELECT count(*) FROM billing WHERE spy(town) IS NULL OR spy(memo) = ''$$),
    ($$SELECT spy(memo), spy(town), count(*) FROM billing GROUP BY 1, 2$$),
    ($$SELECT sum(amount) FILTER (WHERE spy(memo) > ''), max(spy(town)) FROM billing$$),
    ($$SELECT memo FROM invoice GROUP BY 1 HAVING spy(memo) > '' ORDER BY spy(memo)$$),
    ($$SELECT * FROM (SELECT memo, count(*) FROM invoice GROUP BY 1) g WHERE spy(memo) > ''$$),
    ($$SELECT count(town) FROM invoice LEFT JOIN client c ON c.id = client_id AND spy(town) > ''$$),
    ($$SELECT count(*) FROM invoice JOIN (VALUES ('memo of 2'), ('')) v (m) ON spy(memo) = m$$),
    ($$SELECT count(*) FROM invoice WHERE (SELECT spy(memo)) > ''$$),
    ($$SELECT count(*) FROM invoice WHERE 10 / (firm_id - 5) < 0$$),
    ($$SELECT count(*) FROM spying$$);
ALTER FUNCTION spy STRICT;
GRANT SELECT ON probe TO PUBLIC;
CREATE FUNCTION probes(OUT same boolean, OUT served bigint) AS $$
    SELECT bool_and(same), count(cubes) FROM probe, compare(query)
$$ LANGUAGE sql;
SET ROLE regress_tenant;
SELECT * FROM probes();
SELECT spy('memo of 5');

RESET ROLE;
SELECT cube_fold('billing'), cube_fold('items') \gset
SET ROLE regress_tenant;
SELECT * FROM failures();
SELECT * FROM probes();
RESET ROLE;
SET cuboid.change_log_limit = 0;
INSERT INTO invoice VALUES (4004, 5, 10, '2031-01-01', 'late memo of 5', false, 'region 0', 1);
RESET cuboid.change_log_limit;
SET ROLE regress_tenant;
SELECT * FROM failures();
SELECT * FROM probes();
SET ROLE regress_clerk;
SELECT * FROM failures();

-- EXPLAIN and the views count no hidden row.
SET ROLE regress_tenant;
SELECT array_agg(key ORDER BY key) AS shown
FROM scans('SELECT count(*) FROM invoice') scan, jsonb_object_keys(scan) key
WHERE key ~ 'Read$|Skipped|Live|Logged|Added|Removed$|Split|Cub|Cell';
SELECT rows, cells, pending_changes, (SELECT count(*) FROM cuboid.segments) AS segments
FROM cuboid.cubes WHERE cube = 'billing';
SELECT count(*) FROM cuboid_data.billing_cells;
RESET ROLE;
UPDATE invoice SET amount = 1 WHERE id = 4001;
SELECT count(*) > 0 AS is_logged FROM cuboid.change_log;
GRANT pg_read_all_data TO regress_tenant;
SET ROLE regress_tenant;
SELECT count(*) FROM cuboid.change_log;
RESET ROLE;
REVOKE pg_read_all_data FROM regress_tenant;

-- A prepared statement follows the tenant, the role and the policy.
RESET ROLE;
SELECT cube_build('billing'), cube_build('items') \gset
SELECT count(*) AS faults FROM cube_verify('billing');
PREPARE memos AS SELECT memo, count(*) FROM invoice GROUP BY 1 ORDER BY 1;
SET ROLE regress_tenant;
EXECUTE memos;
SET app.firm = 3;
EXECUTE memos;
SELECT count(*) AS cubes FROM scans('EXECUTE memos');
SET ROLE regress_clerk;
EXECUTE memos;
RESET ROLE;
CREATE POLICY only_public ON invoice AS RESTRICTIVE USING (is_public);
SET ROLE regress_clerk;
EXECUTE memos;
SELECT * FROM failures() WHERE query !~ 'item';
SET row_security = off;
EXECUTE memos;
RESET row_security;
RESET ROLE;
DROP POLICY only_public ON invoice;

-- A stale answer could show a row that has gone to another tenant.
BEGIN;
SELECT cube_alter('billing', '{"allow_stale": true, "refresh": "auto"}') \gset
UPDATE invoice SET firm_id = 4 WHERE firm_id = 3;
SET LOCAL cuboid.allow_stale = on;
SET LOCAL ROLE regress_tenant;
SELECT count(*) FROM invoice;
ROLLBACK;

-- The tables of a policy's subquery need their privileges as ever.
REVOKE SELECT ON member FROM regress_clerk;
REVOKE SELECT ON invoice FROM regress_tenant;
SET ROLE regress_clerk;
SELECT count(*) FROM invoice;
SET ROLE regress_tenant;
SELECT sum(units) FROM item;
RESET ROLE;
GRANT SELECT ON member, invoice TO regress_clerk, regress_tenant;

-- Other ways to write a policy.
CREATE FUNCTION is_member(firm integer) RETURNS boolean AS $$
BEGIN
    RETURN EXISTS (SELECT FROM member WHERE login = current_user AND firm_id = firm);
END $$ LANGUAGE plpgsql STABLE;
CREATE FUNCTION under(policy text, OUT same boolean, OUT served bigint) AS $$
BEGIN
    EXECUTE format('ALTER POLICY clerk ON invoice USING (%s)', policy);
    SET ROLE regress_clerk;
    SELECT bool_and(c.same), count(c.cubes) INTO same, served FROM chart, compare(query) c WHERE query !~ 'item';
    RESET ROLE;
END $$ LANGUAGE plpgsql;
UPDATE invoice SET amount = amount + 1, firm_id = 3 WHERE id IN (20, 21, 22);
SELECT policy, same, served FROM unnest(ARRAY[
    'true', 'current_user = ''regress_clerk''', 'current_user = ''nobody'' OR firm_id = 4',
    'is_member(firm_id)', 'is_member(firm_id) OR is_public',
    'firm_id = ANY (string_to_array(''1,6'', '','')::int[])',
    'firm_id = (SELECT max(firm_id) FROM member WHERE level = ''admin'')',
    'firm_id NOT IN (SELECT firm_id FROM member)',
    'firm_id IN (SELECT 1 UNION SELECT firm_id FROM member WHERE level = ''read'')',
    'EXISTS (SELECT FROM member m WHERE m.login = current_user AND (m.firm_id = invoice.firm_id OR is_public))',
    '(SELECT level FROM member m WHERE m.firm_id = invoice.firm_id AND login = current_user) = ''admin''',
    'EXISTS (SELECT FROM firm f WHERE f.id = firm_id AND tier = ''tier 1'')',
    'firm_id = 2 AND at >= ''2024-03-01 12:34''', 'random() < 2']) policy, under(policy);

-- A later policy on a column that the cube lacks.
SELECT * FROM under('region = ''region 1''');
SET ROLE regress_clerk;
SELECT reason, hint FROM cube_explain('SELECT count(*) FROM invoice');
RESET ROLE;
SELECT cube_alter('billing', '{"policy_columns": true}');
SELECT cube_build('billing') \gset
SELECT * FROM under('region = ''region 1''');
ALTER TABLE invoice RENAME region TO area;
ALTER TABLE client RENAME firm_id TO owner_id;
SELECT status, options -> 'policy_columns' AS policy_columns FROM cuboid.cubes WHERE cube = 'billing';
SELECT * FROM under('area = ''region 1''');
SELECT cube_alter('items', '{"policy_columns": {"firm_id": "invoice.nonesuch"}}');

-- A migration may drop the policy and its column.
INSERT INTO invoice VALUES (4010, 2, 10, '2024-01-06', 'memo of 2', false, 'region 0', 1);
ALTER POLICY clerk ON invoice USING (true);
ALTER TABLE invoice ADD extra integer;
CREATE POLICY extra ON invoice AS RESTRICTIVE USING (extra IS NULL);
SELECT cube_alter('billing', '{"policy_columns": true}'), cube_build('billing') \gset
SELECT * FROM under('true');
UPDATE invoice SET amount = 3 WHERE id = 4010;
ALTER TABLE invoice DROP extra CASCADE;
UPDATE invoice SET amount = 4 WHERE id = 4010;
SELECT * FROM under('true');
SELECT cube_build('billing') \gset
SELECT * FROM under('true');
SELECT count(*) AS faults FROM cube_verify('billing');

-- Barrier views, whose owner sees every row.
CREATE VIEW my_invoice WITH (security_barrier) AS
SELECT * FROM invoice WHERE firm_id = current_setting('app.firm')::int;
CREATE VIEW my_client WITH (security_barrier) AS
SELECT * FROM client WHERE owner_id IN (SELECT current_setting('app.firm')::int);
CREATE VIEW my_billing WITH (security_barrier) AS
SELECT i.memo, i.amount, c.town FROM invoice i JOIN client c ON c.id = i.client_id AND c.owner_id = 2
WHERE i.firm_id = current_setting('app.firm')::int;
CREATE VIEW assigned WITH (security_barrier) AS
SELECT i.* FROM invoice i JOIN member m USING (firm_id) WHERE m.level = 'read' AND firm_id < 3;
GRANT SELECT ON my_invoice, my_client, my_billing, assigned TO PUBLIC;
SELECT cube_build('billing') \gset
INSERT INTO invoice VALUES (4005, 5, 10, '2024-01-05', 'memo of 5', false, 'region 0', 1),
                           (4006, 2, 10, '2024-01-05', 'memo of 2', false, 'region 0', 1);
SET app.firm = 2;
SET ROLE regress_tenant;
SELECT query, same, cubes FROM unnest(ARRAY[
    $$SELECT sum(amount) FROM my_invoice WHERE spy(memo) > '' AND at > '2024-01-03 10:07'$$,
    $$SELECT spy(town), count(*) FROM my_invoice LEFT JOIN my_client c ON c.id = client_id GROUP BY 1$$,
    $$SELECT sum(amount) FROM my_billing WHERE spy(memo) > '' AND spy(town) > ''$$,
    $$SELECT sum(amount) FROM assigned WHERE spy(memo) > ''$$]) query, compare(query);
SELECT reason FROM cube_explain('SELECT sum(amount) FROM assigned');
RESET ROLE;

-- A view's correlated subquery is no plain comparison, and stays behind the policies of its lookup.
CREATE FUNCTION is_mine(firm integer) RETURNS boolean AS $$
BEGIN
    RETURN firm = 2;
END $$ LANGUAGE plpgsql STABLE COST 10000;
ALTER POLICY own ON client USING (owner_id = (SELECT 2 WHERE is_mine(owner_id)));
CREATE VIEW nosy_client WITH (security_barrier, security_invoker) AS
SELECT * FROM client WHERE town = (SELECT spy(town));
GRANT SELECT ON nosy_client TO PUBLIC;
SET ROLE regress_tenant;
SELECT same, cubes FROM compare($$
    SELECT count(town) FROM invoice LEFT JOIN nosy_client c ON c.id = client_id WHERE at > '2024-01-05 09:07' $$);
RESET ROLE;

-- One policy protects the next, whose error would show a hidden value.  The parent's key is not
-- known to be unique, so the foreign key is stored.
CREATE TABLE owner AS SELECT 1 AS id, 'one' AS name;
CREATE TABLE link AS
SELECT i % 2 AS firm_id, CASE i % 2 WHEN 0 THEN '1' ELSE 'secret' END AS target, 1 AS owner_id,
       timestamptz '2024-01-01' + i * interval '10 minutes' AS at
FROM generate_series(1, 3000) i;
GRANT SELECT ON link, owner TO PUBLIC;
ALTER TABLE link ENABLE ROW LEVEL SECURITY;
CREATE POLICY first ON link AS RESTRICTIVE USING (is_mine(firm_id + 2));
CREATE POLICY second ON link USING (owner_id IN (SELECT id FROM owner));
SET client_min_messages = warning;
SELECT cube_create('links', 'SELECT at::date, target, name FROM link JOIN owner ON id = owner_id GROUP BY 1, 2, 3');
RESET client_min_messages;
SELECT cube_build('links') \gset
INSERT INTO link VALUES (1, 'new secret', 1, '2024-01-09');
CREATE FUNCTION links_under(policy text, OUT same boolean, OUT cubes text) AS $$
BEGIN
    EXECUTE format('ALTER POLICY second ON link USING (%s)', policy);
    SET ROLE regress_tenant;
    SELECT c.same, c.cubes INTO same, cubes FROM compare('SELECT count(*) FROM link WHERE at > ''2024-01-05 10:07''') c;
    RESET ROLE;
END $$ LANGUAGE plpgsql;
SELECT policy, same, cubes FROM unnest(ARRAY[
    'owner_id IN (SELECT id FROM owner)', 'target::int = 1', 'target::int IN (SELECT id FROM owner)',
    'target::int NOT IN (SELECT id + 1 FROM owner)']) policy, links_under(policy);
DROP POLICY first ON link;
SELECT * FROM links_under('target::int = 1 AND firm_id = 0');

-- A join may test anything of a lookup that hides nothing.
SET client_min_messages = warning;
SELECT cube_create('named_links', $$
    SELECT firm_id, name FROM link JOIN owner ON id = owner_id AND upper(name) = 'ONE' GROUP BY 1, 2 $$);
RESET client_min_messages;
SELECT cube_drop('links'), cube_build('named_links') \gset
ALTER POLICY second ON link USING (firm_id = 0);
SET ROLE regress_tenant;
SELECT same, cubes FROM compare($$SELECT count(*) FROM link JOIN owner ON id = owner_id AND upper(name) = 'ONE'$$);
RESET ROLE;

-- A policy's function may find its tables by the reader's search_path.
CREATE FUNCTION is_owner(who integer) RETURNS boolean AS 'SELECT who IN (SELECT id FROM owner)' LANGUAGE sql STABLE;
ALTER POLICY second ON link USING (is_owner(owner_id));
SELECT cube_drop('named_links'), cube_create('links', 'SELECT at::date FROM link GROUP BY 1'), cube_build('links') \gset
SELECT * FROM links_under('is_owner(owner_id)');

-- What no cube can store is declined.
CREATE FUNCTION is_shown(link) RETURNS boolean AS 'BEGIN RETURN $1.firm_id = 0; END' LANGUAGE plpgsql STABLE;
SELECT * FROM links_under('is_shown(link)');
SET ROLE regress_tenant;
SELECT reason, hint FROM cube_explain('SELECT count(*) FROM link');
RESET ROLE;
SELECT * FROM links_under('EXISTS (SELECT FROM owner WHERE id = owner_id AND at > ''2024-01-09'')');
SET ROLE regress_tenant;
SELECT reason, hint FROM cube_explain('SELECT count(*) FROM link');
RESET ROLE;

-- Cells lie in order of the shard, so that a tenant reads its own blocks.
CREATE TABLE usage AS SELECT i % 400 AS tenant, i / 400 AS feature, 1 AS calls FROM generate_series(0, 79999) i;
SELECT cube_create('usage', 'SELECT feature, tenant, sum(calls) FROM usage GROUP BY 1, 2', '{"shard_by": "tenant"}');
SELECT cube_build('usage') \gset
SELECT * FROM compare('SELECT feature, sum(calls) FROM usage WHERE tenant = 123 GROUP BY 1');
SELECT scan -> 'Blocks Read' AS read, scan -> 'Blocks Skipped' AS skipped
FROM scans('SELECT feature, sum(calls) FROM usage WHERE tenant = 123 GROUP BY 1') scan;

SET client_min_messages = warning;
DROP TABLE firm, member, client, invoice, item, usage, chart, probe, link, owner CASCADE;
DROP FUNCTION failures, probes, under, spy, is_member, is_mine, is_owner, links_under;
DROP ROLE regress_tenant, regress_clerk;
