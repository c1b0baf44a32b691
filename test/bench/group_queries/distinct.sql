SELECT page, count(DISTINCT visitor)
FROM click
GROUP BY page;
