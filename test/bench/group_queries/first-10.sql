SELECT visitor, sum(amount)
FROM click
GROUP BY visitor
ORDER BY visitor
LIMIT 10;
