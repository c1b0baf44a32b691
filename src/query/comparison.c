/*
 * comparison.c
 *	  What can be known about a filter from its form.
 */
#include "postgres.h"

#include "access/stratnum.h"
#include "access/transam.h"
#include "catalog/pg_type.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/clauses.h"
#include "optimizer/optimizer.h"
#include "utils/array.h"
#include "utils/lsyscache.h"
#include "utils/pg_locale.h"
#include "utils/typcache.h"

#include "base/compat.h"
#include "query/comparison.h"
#include "query/expr.h"

#define NOT_EQUAL_STRATEGY (BTMaxStrategyNumber + 1)
#define UNKNOWN_LIST_LENGTH 10

/* A column compared with a value, or with the elements of an array, by its type's own order. */
typedef struct Comparison
{
	int strategy; /* 0 if the filter is anything else */
	Var *column;
	Oid column_type;
	Expr *value;
	Oid value_type;
	Oid collation;
} Comparison;

static Comparison
read_operands(Oid operator, const List * operands, Oid collation)
{
	if (list_length(operands) != 2 || operator>= FirstGenbkiObjectId)
		return (Comparison){0};

	bool column_first = contain_var_clause(linitial(operands));
	Expr *column = column_first ? linitial(operands) : lsecond(operands);
	Expr *value = column_first ? lsecond(operands) : linitial(operands);

	if (!IsA(strip_relabeling(column), Var) || contain_vars_of_level((Node *) value, 0))
		return (Comparison){0};

	Comparison comparison = {.column = (Var *) strip_relabeling(column),
							 .column_type = getBaseType(type_of(column)),
							 .value = value,
							 .value_type = getBaseType(type_of(value)),
							 .collation = collation};
	Oid family = lookup_type_cache(comparison.column_type, TYPECACHE_BTREE_OPFAMILY)->btree_opf;

	/* Comparing an array or a range of a user's type would call the user's code. */
	if (comparison.column_type >= FirstGenbkiObjectId && !type_is_enum(comparison.column_type))
		return (Comparison){0};
	comparison.strategy = get_op_opfamily_strategy(operator, family);
	if (get_op_opfamily_strategy(get_negator(operator), family) == BTEqualStrategyNumber)
		comparison.strategy = NOT_EQUAL_STRATEGY;
	return comparison;
}

static Comparison
read_comparison(const Expr *filter)
{
	if (IsA(filter, OpExpr))
		return read_operands(((const OpExpr *) filter)->opno, ((const OpExpr *) filter)->args,
							 ((const OpExpr *) filter)->inputcollid);
	if (!IsA(filter, ScalarArrayOpExpr))
		return (Comparison){0};

	const ScalarArrayOpExpr *test = (const ScalarArrayOpExpr *) filter;

	if (contain_var_clause(lsecond(test->args)))
		return (Comparison){0};

	Comparison comparison = read_operands(test->opno, test->args, test->inputcollid);

	comparison.value_type = getBaseType(get_base_element_type(type_of(lsecond(test->args))));
	return comparison;
}

bool
filter_is_safe(const Expr *filter)
{
	if (!IsA(filter, BoolExpr))
		return !contain_leaked_vars((Node *) unconstify(Expr *, filter)) ||
			   read_comparison(filter).strategy != 0;
	foreach_ptr(Expr, part, ((const BoolExpr *) filter)->args)
		if (!filter_is_safe(part))
			return false;
	return true;
}

static bool
is_text(Oid type)
{
	return type == TEXTOID || type == VARCHAROID;
}

/* Whether the column is compared as the type that it is stored as. */
static bool
keeps_type(const Comparison *comparison, const Codec *codec)
{
	return comparison->column_type == codec->type ||
		   (is_text(comparison->column_type) && is_text(codec->type));
}

bool
filter_is_monotonic(const Expr *filter, const Codec *codec)
{
	Comparison comparison = read_comparison(filter);

	if (!IsA(filter, OpExpr) || comparison.strategy == 0 ||
		comparison.strategy == BTEqualStrategyNumber || comparison.strategy == NOT_EQUAL_STRATEGY ||
		!codec->bytes_order || !keeps_type(&comparison, codec))
		return false;
	if (is_text(codec->type))
		return OidIsValid(comparison.collation) && collation_is_c(comparison.collation);

	/* Local times in the hour that summer time skips come after some that follow them. */
	return codec->type != TIMESTAMPOID || comparison.value_type != TIMESTAMPTZOID;
}

static bool
equal_means_same_bytes(const Comparison *comparison, const Codec *codec)
{
	if (!keeps_type(comparison, codec))
		return false;
	if (is_text(codec->type))
		return is_text(comparison->value_type) && OidIsValid(comparison->collation) &&
			   get_collation_isdeterministic(comparison->collation);
	if (type_is_integer(codec->type))
		return type_is_integer(comparison->value_type);
	return comparison->value_type == codec->type &&
		   (codec->bytes_order || type_is_enum(codec->type));
}

bool
filter_lists_values(const Expr *filter, const Codec *codec, List **values, List **arrays)
{
	if (is_orclause(filter))
	{
		foreach_ptr(Expr, part, ((const BoolExpr *) filter)->args)
			if (!filter_lists_values(part, codec, values, arrays))
				return false;
		return true;
	}

	Comparison comparison = read_comparison(filter);

	if (comparison.strategy != BTEqualStrategyNumber || !equal_means_same_bytes(&comparison, codec))
		return false;
	if (IsA(filter, OpExpr))
	{
		*values = lappend(*values, comparison.value);
		return true;
	}
	*arrays = lappend(*arrays, comparison.value);
	return ((const ScalarArrayOpExpr *) filter)->useOr;
}

Var *
filter_equated_column(const Expr *filter, Expr **value)
{
	Comparison comparison = read_comparison(filter);

	*value = comparison.value;
	return comparison.strategy == BTEqualStrategyNumber ? comparison.column : NULL;
}

double
expected_elements(const Expr *array)
{
	const Const *constant = (const Const *) array;

	if (!IsA(array, Const) || constant->constisnull)
		return UNKNOWN_LIST_LENGTH;

	ArrayType *elements = DatumGetArrayTypeP(constant->constvalue);

	return ArrayGetNItems(ARR_NDIM(elements), ARR_DIMS(elements));
}
