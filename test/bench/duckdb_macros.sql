-- For DuckDB: PostgreSQL's formatting functions, with the patterns that charts use.

-- strftime has no quarter, so a Q that does not end a quoted text is left as {q}.
CREATE MACRO strftime_format(pattern) AS
    regexp_replace(pattern, 'Q([^"]|$)', '{q}\1').replace('"', '')
        .replace('YYYY', '%Y').replace('MM', '%m').replace('DD', '%d')
        .replace('HH24', '%H').replace('MI', '%M').replace('SS', '%S').replace('US', '%f');

CREATE MACRO to_char(t, pattern) AS
    CASE WHEN contains(strftime_format(pattern), '{q}')
         THEN replace(strftime(t, strftime_format(pattern)), '{q}', quarter(t)::text)
         ELSE strftime(t, strftime_format(pattern)) END;

CREATE MACRO to_timestamp(seconds) AS system.main.to_timestamp(seconds),
                         (iso_text, pattern) AS iso_text::timestamptz;
