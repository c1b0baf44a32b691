/*
 * settings.c
 * 	  The settings that a definition follows, although PostgreSQL takes it for immutable.
 */
#include "postgres.h"

#include "access/transam.h"
#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "parser/scansup.h"
#include "utils/builtins.h"
#include "utils/datetime.h"
#include "utils/float.h"
#include "utils/fmgroids.h"
#include "utils/guc.h"
#include "utils/lsyscache.h"

#include "base/compat.h"
#include "base/hash.h"
#include "base/role.h"
#include "catalog/settings.h"
#include "query/expr.h"

typedef enum Setting
{
	FLOAT_DIGITS,
	BYTEA_OUTPUT,
	QUOTE_ALL,
	ABBREVIATIONS,
	TIME_ZONE,
	INTERVAL_STYLE,
	DATE_STYLE,
	XML_BINARY,
	MONEY_LOCALE,
	SETTING_COUNT
} Setting;

#define setting_bit(setting) ((uint32) 1 << (setting))

#define OF_BASE_TYPES (setting_bit(FLOAT_DIGITS) | setting_bit(BYTEA_OUTPUT))
#define OF_ANY_TYPE                                                                                \
	(OF_BASE_TYPES | setting_bit(TIME_ZONE) | setting_bit(INTERVAL_STYLE) |                        \
	 setting_bit(DATE_STYLE) | setting_bit(MONEY_LOCALE))
#define OF_ANY_ZONE                                                                                \
	(setting_bit(ABBREVIATIONS) | (TIME_ZONE_HAS_ABBREVIATIONS ? setting_bit(TIME_ZONE) : 0))

static const struct
{
	const char *name;
	const char *usual;
} known[SETTING_COUNT] = {
	[FLOAT_DIGITS] = {"extra_float_digits", "1"},
	[BYTEA_OUTPUT] = {"bytea_output", "hex"},
	[QUOTE_ALL] = {"quote_all_identifiers", "off"},
	[ABBREVIATIONS] = {"timezone_abbreviations", "Default"},
	[TIME_ZONE] = {"TimeZone", "GMT"},
	[INTERVAL_STYLE] = {"IntervalStyle", "postgres"},
	[DATE_STYLE] = {"DateStyle", "ISO, MDY"},
	[XML_BINARY] = {"xmlbinary", "base64"},
	[MONEY_LOCALE] = {"lc_monetary", "C"},
};

typedef struct ZoneName
{
	char *name;	  /* in lower case */
	uint64 usual; /* its meaning with the usual settings */
} ZoneName;

/* Values that come to the same are spelt alike. */
static const char *
present_value(Setting setting)
{
	const char *value = GetConfigOption(known[setting].name, false, false);

	if ((setting == FLOAT_DIGITS && extra_float_digits > 0) ||
		(setting == TIME_ZONE && (strcmp(value, "UTC") == 0 || strcmp(value, "Etc/UTC") == 0)))
		return known[setting].usual;
	return value;
}

/* 0 if it is no abbreviation. */
static uint64
present_meaning(char *name)
{
	int seconds = 0;
	pg_tz *rules = NULL;
	int decoded;
	int kind = decode_zone_abbreviation(name, &decoded, &seconds, &rules);

	if (kind == TZ || kind == DTZ)
		return digest_number(0, seconds);
	return kind == DYNTZ && rules != NULL ? digest_string(0, pg_get_timezone_name(rules)) : 0;
}

static uint64
usual_meaning(char *name)
{
	int level = NewGUCNestLevel();

	for (Setting setting = 0; setting < SETTING_COUNT; setting++)
		if ((OF_ANY_ZONE & setting_bit(setting)) &&
			strcmp(present_value(setting), known[setting].usual) != 0)
			set_until_restored(known[setting].name, known[setting].usual);

	uint64 meaning = present_meaning(name);

	AtEOXact_GUC(false, level);
	return meaning;
}

static void
note_zone(FollowedSettings *followed, const Expr *argument)
{
	const Const *constant = (const Const *) strip_relabeling(argument);

	if (!IsA(constant, Const))
		followed->settings |= OF_ANY_ZONE;
	if (!IsA(constant, Const) || constant->constisnull)
		return;

	char *written = TextDatumGetCString(constant->constvalue);
	char *name = downcase_truncate_identifier(written, (int) strlen(written), false);

	foreach_ptr(ZoneName, other, followed->zones)
		if (strcmp(other->name, name) == 0)
			return;

	ZoneName *zone = palloc(sizeof(ZoneName));

	*zone = (ZoneName){name, usual_meaning(name)};
	followed->zones = lappend(followed->zones, zone);
}

/* The settings that the text of a value follows. */
static uint32
settings_of_type(Oid type)
{
	char category;
	bool preferred;

	type = getBaseType(type);
	get_type_category_preferred(type, &category, &preferred);
	if (type == FLOAT4OID || type == FLOAT8OID || category == TYPCATEGORY_GEOMETRIC)
		return setting_bit(FLOAT_DIGITS);
	if (type == BYTEAOID)
		return setting_bit(BYTEA_OUTPUT);
	if (type == MONEYOID || category == TYPCATEGORY_DATETIME || category == TYPCATEGORY_TIMESPAN ||
		category == TYPCATEGORY_ARRAY || category == TYPCATEGORY_RANGE || type_is_rowtype(type))
		return OF_ANY_TYPE;
	return type >= FirstNormalObjectId && category != TYPCATEGORY_ENUM ? OF_BASE_TYPES : 0;
}

static void
note_printed(FollowedSettings *followed, List *values)
{
	foreach_ptr(Expr, value, values)
		followed->settings |= settings_of_type(type_of(value));
}

/* By name, since later versions of the server have more of them. */
static bool
takes_zone_name(Oid function, int position, int count)
{
	const char *name = get_func_name(function);

	if (strcmp(name, "timezone") == 0)
		return position == 0;
	return count == 3 && position == 2 &&
		   (strcmp(name, "date_trunc") == 0 || strcmp(name, "date_add") == 0 ||
			strcmp(name, "date_subtract") == 0);
}

static void
note_call(FollowedSettings *followed, Oid function, Oid result, List *arguments)
{
	if (result == CSTRINGOID || function == F_ANYTEXTCAT || function == F_TEXTANYCAT)
		note_printed(followed, arguments);
	else if (function == F_QUOTE_IDENT)
		followed->settings |= setting_bit(QUOTE_ALL);
	else if (function_is_opaque(function, NULL))
		followed->settings |= OF_BASE_TYPES | setting_bit(QUOTE_ALL) | setting_bit(ABBREVIATIONS);
	else if (function < FirstGenbkiObjectId)
		for (int i = 0; i < list_length(arguments); i++)
			if (getBaseType(exprType(list_nth(arguments, i))) == TEXTOID &&
				takes_zone_name(function, i, list_length(arguments)))
				note_zone(followed, list_nth(arguments, i));
}

void
settings_note(FollowedSettings *followed, Node *node)
{
	if (IsA(node, CoerceViaIO))
		note_printed(followed, list_make1(((CoerceViaIO *) node)->arg));
	else if (IsA(node, FuncExpr))
		note_call(followed, ((FuncExpr *) node)->funcid, exprType(node), ((FuncExpr *) node)->args);
	else if (IsA(node, OpExpr))
		note_call(followed, get_opcode(((OpExpr *) node)->opno), exprType(node),
				  ((OpExpr *) node)->args);
	else if (IsA(node, XmlExpr))
	{
		followed->settings |= setting_bit(XML_BINARY);
		note_printed(followed,
					 list_concat_copy(((XmlExpr *) node)->named_args, ((XmlExpr *) node)->args));
	}
	else
		note_printed(followed, json_constructor_arguments(node));
}

static bool
note_tree(Node *node, void *followed)
{
	if (node == NULL)
		return false;
	settings_note(followed, node);
	return expression_tree_walker(node, note_tree, followed);
}

void
settings_note_all(FollowedSettings *followed, List *expressions)
{
	note_tree((Node *) expressions, followed);
}

uint64
settings_digest(const FollowedSettings *followed)
{
	uint64 digest = 0;

	for (Setting setting = 0; followed->settings >> setting != 0; setting++)
	{
		const char *value =
			followed->settings & setting_bit(setting) ? present_value(setting) : NULL;

		if (value != NULL && strcmp(value, known[setting].usual) != 0)
			digest += digest_string(setting, value);
	}
	foreach_ptr(ZoneName, zone, followed->zones)
	{
		uint64 meaning = present_meaning(zone->name);

		if (meaning != zone->usual)
			digest += digest_string(meaning, zone->name);
	}
	return digest;
}

const char *
settings_names(const FollowedSettings *followed)
{
	uint32 settings = followed->settings;
	char *names = NULL;

	foreach_ptr(ZoneName, zone, followed->zones)
		if (strchr(zone->name, '/') == NULL && strcmp(zone->name, "utc") != 0)
			settings |= OF_ANY_ZONE;
	for (Setting setting = 0; setting < SETTING_COUNT; setting++)
		if (settings & setting_bit(setting))
			names = names == NULL ? pstrdup(known[setting].name)
								  : psprintf("%s, %s", names, known[setting].name);
	return names;
}
