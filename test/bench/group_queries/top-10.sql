SELECT visitor, sum(amount) AS spent
FROM click
GROUP BY visitor
ORDER BY spent DESC, visitor
LIMIT 10;
