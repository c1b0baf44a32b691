SELECT c.name, sum(s.price), count(DISTINCT s.seller_id)
FROM kylin_sales s
JOIN kylin_account a ON a.account_id = s.buyer_id
JOIN kylin_country c ON c.country = a.account_country
WHERE s.part_dt >= '2013-01-01' AND s.part_dt < '2013-04-01'
GROUP BY 1;
