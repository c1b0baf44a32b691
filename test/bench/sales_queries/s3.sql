SELECT g.meta_categ_name, s.lstg_format_name, sum(s.price)
FROM kylin_sales s
JOIN kylin_category_groupings g ON g.leaf_categ_id = s.leaf_categ_id AND g.site_id = s.lstg_site_id
GROUP BY 1, 2;
