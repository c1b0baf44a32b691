SELECT cube_create('deliveries', $$
    SELECT date_trunc('day', ordered_at) AS day, state, ring, cuisine,
           count(*), sum(price), count(DISTINCT diner)
    FROM delivery
    JOIN district ON district.id = district_id
    JOIN restaurant ON restaurant.id = restaurant_id
    GROUP BY 1, 2, 3, 4 $$);
SELECT cube_build('deliveries');
