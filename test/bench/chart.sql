-- Prints an SVG chart of each query's time in PostgreSQL, in DuckDB and from the default cube.
-- The axis is logarithmic, from 0.1 ms at x = 60 to 10 s at x = 710.

WITH styles(series, label, colour, legend_x) AS (
    VALUES ('default', 'cuboid', '#1b7837', 60), ('duckdb', 'DuckDB', '#d99100', 150),
           ('postgres', 'PostgreSQL', '#336791', 250)
), points AS (
    SELECT query, colour, round(190 + 130 * log(ms)) AS x,
           35 + 22 * dense_rank() OVER (ORDER BY query) AS y
    FROM bench.query_medians JOIN styles USING (series)
), marks(layer, mark) AS (
    SELECT 1, format('<path d="M%s 42V335" stroke="#ddd"/><text x="%1$s" y="352" '
                     'text-anchor="middle">%s</text>', 130 * tick - 70, label)
    FROM unnest('{0.1 ms,1 ms,10 ms,100 ms,1 s,10 s}'::text[]) WITH ORDINALITY AS t(label, tick)
    UNION
    SELECT 2, format('<text x="12" y="%s">%s</text><path d="M60 %sH710" stroke="#eee"/>',
                     y + 4, query, y)
    FROM points
    UNION
    SELECT 3, format('<circle cx="%s" cy="%s" r="5" fill="%s"/>', x, y, colour) FROM points
    UNION
    SELECT 4, format('<circle cx="%s" cy="20" r="5" fill="%s"/><text x="%s" y="24">%s</text>',
                     legend_x, colour, legend_x + 10, label)
    FROM styles
)
SELECT E'<svg xmlns="http://www.w3.org/2000/svg" width="740" height="365" '
       'font-family="sans-serif" font-size="13">\n<rect width="740" height="365" fill="white"/>\n'
       || string_agg(mark, E'\n' ORDER BY layer, mark) || E'\n</svg>'
FROM marks;
