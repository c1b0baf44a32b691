SELECT ops_region, count(DISTINCT seller_id) FROM kylin_sales GROUP BY 1;
