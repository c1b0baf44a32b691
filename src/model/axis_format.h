/*
 * axis_format.h
 *	  Dates written as digits, such as yyyyMMdd, that sort as the dates do.
 */
#ifndef CUBOID_AXIS_FORMAT_H
#define CUBOID_AXIS_FORMAT_H

#include "base/bytes.h"

#define MAX_FORMAT_LENGTH 40

typedef enum DateField
{
	FIELD_YEAR,
	FIELD_MONTH,
	FIELD_DAY,
	FIELD_HOUR,
	FIELD_MINUTE,
	FIELD_SECOND,
	FIELD_FRACTION,
	FIELD_COUNT
} DateField;

/* Every date in a format has the same length, and the first few fields, in order. */
typedef struct DateFormat
{
	char pattern[MAX_FORMAT_LENGTH + 1]; /* with '0' for each digit */
	int length;
	int field_count;
	int offsets[FIELD_COUNT];
} DateFormat;

/* Takes the letters of Java, as Kylin does, and those of to_char(). */
extern DateFormat *date_format_create(const char *text);
extern bool date_format_is_number(const DateFormat *format);

/* False unless the text is a valid date in exactly this format. */
extern bool date_format_read(const DateFormat *format, Bytes text, int64 *position);
extern char *date_format_write(const DateFormat *format, int64 position);

#endif
