-- name: takings_by_quarter
SET ROLE manager; SET app.restaurant = 1; SET TimeZone = 'America/Denver';
SELECT to_char(ordered_at, 'YYYY "Q"Q') AS quarter, count(*) AS deliveries, sum(price) AS takings
FROM delivery WHERE state <> 'refunded'
GROUP BY 1 ORDER BY 1;

-- name: diners_by_ring
SET ROLE manager; SET app.restaurant = 2; SET TimeZone = 'Asia/Kolkata';
SELECT ring, count(DISTINCT diner) AS diners, round(avg(price), 2) AS average
FROM delivery JOIN district ON district.id = district_id
WHERE ordered_at >= date_trunc('month', now()) - interval '11 months'
GROUP BY 1 ORDER BY 1;

-- name: cuisines
SET ROLE head_office; SET TimeZone = 'Europe/Lisbon';
SELECT cuisine, sum(price) AS takings,
       sum(price) FILTER (WHERE ordered_at > now() - interval '30 days') AS last_30_days
FROM delivery JOIN restaurant ON restaurant.id = restaurant_id
GROUP BY 1 ORDER BY 1;
