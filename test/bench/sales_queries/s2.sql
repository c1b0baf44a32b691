SELECT d.month_beg_dt, count(DISTINCT s.seller_id), sum(s.price)
FROM kylin_sales s JOIN kylin_cal_dt d ON d.cal_dt = s.part_dt
WHERE s.lstg_format_name = 'Auction'
GROUP BY 1;
