SELECT visitor, count(*), sum(amount)
FROM click
GROUP BY visitor;
