/*
 * zone.c
 *	  A time zone as stretches of time that have one offset from UTC.
 */
#include "postgres.h"

#include "parser/scansup.h"
#include "utils/datetime.h"

#include "base/compat.h"
#include "base/hash.h"
#include "calendar/unit.h"
#include "calendar/zone.h"

#define UNIX_EPOCH_SECONDS ((int64) (UNIX_EPOCH_JDATE - POSTGRES_EPOCH_JDATE) * SECS_PER_DAY)

/* The database lists no change after this year, but only rules that repeat. */
#define LAST_LISTED_YEAR 2100

typedef struct Transition
{
	int64 instant; /* DT_NOEND if there is none */
	int64 offset_before;
	int64 offset_after;
} Transition;

bool
zone_by_name(const char *name, Zone *zone)
{
	char *lower = downcase_truncate_identifier(name, (int) strlen(name), false);
	int seconds = 0;
	pg_tz *dynamic;
	int decoded;
	int kind = decode_zone_abbreviation(lower, &decoded, &seconds, &dynamic);

	if (kind == TZ || kind == DTZ)
	{
		*zone = (Zone){.fixed_offset = seconds * USECS_PER_SEC};
		return true;
	}
	*zone = (Zone){.rules = kind == DYNTZ ? NULL : pg_tzset(name)};
	return zone->rules != NULL;
}

bool
zone_name_is_refused(const char *name)
{
	char *lower = downcase_truncate_identifier(name, (int) strlen(name), false);
	int decoded, seconds;
	pg_tz *dynamic;
	int kind = decode_zone_abbreviation(lower, &decoded, &seconds, &dynamic);

	/* The server cuts a longer name short, and may then accept it. */
	return kind != TZ && kind != DTZ && kind != DYNTZ && strlen(name) < TZ_STRLEN_MAX &&
		   pg_tzset(name) == NULL;
}

static pg_time_t
unix_seconds(int64 time)
{
	return divide_down(time, USECS_PER_SEC) - UNIX_EPOCH_SECONDS;
}

static Transition
transition_after(const pg_tz *rules, int64 instant)
{
	pg_time_t seconds = unix_seconds(instant);
	pg_time_t boundary;
	long before, after = 0;
	int was_summer, is_summer;
	int found =
		pg_next_dst_boundary(&seconds, &before, &was_summer, &boundary, &after, &is_summer, rules);

	if (found < 0)
		elog(ERROR, "could not find the transitions of time zone \"%s\"",
			 pg_get_timezone_name(unconstify(pg_tz *, rules)));
	return (Transition){found > 0 ? (boundary + UNIX_EPOCH_SECONDS) * USECS_PER_SEC : DT_NOEND,
						before * USECS_PER_SEC, after * USECS_PER_SEC};
}

static bool
already_knows(const Zone *zone, OffsetSpan *span, int64 time)
{
	if (zone->rules == NULL)
		*span = (OffsetSpan){DT_NOBEGIN, DT_NOEND, zone->fixed_offset};
	return span->start <= time && time < span->end;
}

const OffsetSpan *
zone_at_instant(Zone *zone, int64 instant)
{
	if (already_knows(zone, &zone->of_instants, instant))
		return &zone->of_instants;

	pg_time_t seconds = unix_seconds(instant);

	zone->of_instants =
		(OffsetSpan){instant, transition_after(zone->rules, instant).instant,
					 pg_localtime(&seconds, zone->rules)->tm_gmtoff * USECS_PER_SEC};
	return &zone->of_instants;
}

/*
 * DetermineTimeZoneOffset() takes the first transition after the day before, and compares the local
 * time with both readings of the clock at that transition.  So only there can its answer change.
 */
const OffsetSpan *
zone_at_local_time(Zone *zone, int64 local)
{
	OffsetSpan *span = &zone->of_local_times;

	if (already_knows(zone, span, local))
		return span;

	Transition next = transition_after(zone->rules, local - USECS_PER_DAY);
	int64 distances[] = {next.offset_before, next.offset_after, USECS_PER_DAY};
	struct pg_tm fields;
	fsec_t fraction;

	timestamp2tm(local, NULL, &fields, &fraction, NULL, NULL);
	*span = (OffsetSpan){local, DT_NOEND,
						 -DetermineTimeZoneOffset(&fields, zone->rules) * USECS_PER_SEC};
	for (size_t i = 0; i < lengthof(distances) && next.instant != DT_NOEND; i++)
		if (next.instant + distances[i] > local)
			span->end = Min(span->end, next.instant + distances[i]);
	return span;
}

bool
zone_reaches(Zone *zone, int64 local, int64 *instant)
{
	int64 earlier_end = DT_NOBEGIN;

	*instant = DT_NOEND;
	for (int64 start = local - OFFSET_LIMIT; start < local + OFFSET_LIMIT;)
	{
		const OffsetSpan *span = zone_at_instant(zone, start);
		int64 crossing = local - span->offset;

		if (crossing < span->end)
			*instant = Min(*instant, Max(crossing, start));
		if (crossing > start)
			earlier_end = Min(crossing, span->end);
		start = span->end;
	}
	return earlier_end == *instant;
}

uint64
zone_digest(Zone zone)
{
	int64 end = unit_start(&MONTHS_UNIT(MONTHS_PER_YEAR), LAST_LISTED_YEAR);
	uint64 digest = 0;

	for (int64 instant = FIRST_TIME; instant < end; instant = zone.of_instants.end)
		digest =
			digest_number(digest_number(digest, instant), zone_at_instant(&zone, instant)->offset);
	return digest;
}
