/*
 * arithmetic.c
 *	  The operations on numbers that can be done after summing instead of before.
 */
#include "postgres.h"

#include "access/transam.h"
#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "optimizer/clauses.h"
#include "utils/fmgroids.h"
#include "utils/fmgrprotos.h"
#include "utils/lsyscache.h"
#include "utils/numeric.h"

#include "base/compat.h"
#include "measure/sum.h"
#include "query/expr.h"
#include "rewrite/arithmetic.h"

/* Well within the range of a double, even when summed. */
#define MAX_FLOAT_DIGITS 200

typedef struct Digits
{
	int before; /* the point; -1 if they are not bounded */
	int after;
} Digits;

static Digits
digits_of(const Expr *expression)
{
	int32 typmod = exprTypmod((const Node *) expression);
	Oid type = getBaseTypeAndTypmod(type_of(expression), &typmod);
	Widening widening;

	if (type_is_integer(type))
		return (Digits){type == INT2OID ? 5 : type == INT4OID ? 10 : 19, 0};
	if (typmod < (int32) VARHDRSZ)
		return read_widening(expression, &widening) ? digits_of(widening.operand)
													: (Digits){.before = -1};

	/* The precision is in the high half, and the scale is a signed number of 11 bits. */
	int scale = (((typmod - VARHDRSZ) & 0x7FF) ^ 0x400) - 0x400;

	return (Digits){scale >= 0 ? Max(((typmod - VARHDRSZ) >> 16) - scale, 0) : -1, scale};
}

static bool
read_cast(const FuncExpr *call, Widening *widening)
{
	Digits from;
	Digits to;

	switch (call->funcid)
	{
		case F_INT4_INT2:
		case F_INT8_INT2:
		case F_INT8_INT4:
		case F_NUMERIC_INT2:
		case F_NUMERIC_INT4:
		case F_NUMERIC_INT8:
		case F_NUMERIC_MONEY:
			return true;
		case F_FLOAT8_INT2:
		case F_FLOAT8_INT4:
		case F_FLOAT8_INT8:
		case F_FLOAT8_FLOAT4:
			return widening->rounds = true;
		case F_FLOAT8_NUMERIC:
			from = digits_of(widening->operand);
			return widening->rounds =
					   from.before >= 0 && from.before + from.after < MAX_FLOAT_DIGITS;
		case F_NUMERIC_NUMERIC_INT4:
			if (exprTypmod((const Node *) call) < 0)
				return false;
			from = digits_of(widening->operand);
			to = digits_of((const Expr *) call);
			widening->scale = to.after;
			return from.before >= 0 && to.before >= Max(from.before, 1) && to.after >= from.after;
		default:
			return false;
	}
}

bool
read_widening(const Expr *expression, Widening *widening)
{
	*widening = (Widening){.scale = -1};
	if (IsA(expression, RelabelType))
	{
		widening->operand = ((const RelabelType *) expression)->arg;
		return getBaseType(type_of(widening->operand)) == getBaseType(type_of(expression)) &&
			   exprCollation((Node *) widening->operand) ==
				   exprCollation((const Node *) expression);
	}
	if (!IsA(expression, FuncExpr) || ((const FuncExpr *) expression)->args == NIL)
		return false;
	widening->operand = linitial(((const FuncExpr *) expression)->args);
	return read_cast((const FuncExpr *) expression, widening);
}

Expr *
strip_widening(Expr *expression)
{
	for (Widening widening; read_widening(expression, &widening);)
		expression = widening.operand;
	return expression;
}

bool
factor_is_finite(Expr *number)
{
	const Const *constant = (const Const *) number;

	if (!IsA(number, Const))
		return type_is_integer(getBaseType(type_of(strip_widening(number))));
	return !constant->constisnull && !numeric_is_nan(DatumGetNumeric(constant->constvalue)) &&
		   !numeric_is_inf(DatumGetNumeric(constant->constvalue));
}

Expr *
scaled_operand(const Expr *expression, int side, Expr **factor)
{
	const OpExpr *product = (const OpExpr *) expression;

	if (IsA(expression, OpExpr) && product->opfuncid == F_NUMERIC_UMINUS && side == 0)
	{
		*factor = make_cast(make_bigint(-1), NUMERICOID);
		return linitial(product->args);
	}
	if (!IsA(expression, OpExpr) || product->opfuncid != F_NUMERIC_MUL)
		return NULL;
	*factor = list_nth(product->args, 1 - side);
	return list_nth(product->args, side);
}

Expr *
shifted_operand(const Expr *expression, int side, Expr **shift)
{
	const OpExpr *sum = (const OpExpr *) expression;

	if (!IsA(expression, OpExpr) ||
		(sum->opfuncid != F_NUMERIC_ADD && sum->opfuncid != F_NUMERIC_SUB))
		return NULL;
	*shift = list_nth(sum->args, 1 - side);
	return list_nth(sum->args, side);
}

Expr *
commuted(const Expr *expression)
{
	const OpExpr *operation = (const OpExpr *) expression;

	if (!IsA(expression, OpExpr) || operation->opno >= FirstGenbkiObjectId ||
		!OidIsValid(sum_partial_type(operation->opresulttype)) ||
		!OidIsValid(get_commutator(operation->opno)))
		return NULL;

	OpExpr *copy = copyObjectImpl(operation);

	CommuteOpExpr(copy);
	set_opfuncid(copy);
	return (Expr *) copy;
}

static bool
is_exact(Oid type)
{
	return type_is_integer(type) || type == NUMERICOID;
}

static bool
add_shift(Expr *constant, int sign, ScanColumn *column)
{
	Expr *number = make_cast(constant, NUMERICOID);

	if (sign < 0)
		number = make_call(F_NUMERIC_UMINUS, list_make1(number));
	number = (Expr *) evaluate_constant(number);
	column->shifts = lappend(column->shifts, number);
	return factor_is_finite(number) &&
		   strlen(DatumGetCString(DirectFunctionCall1(
			   numeric_out, ((Const *) number)->constvalue))) < MAX_FLOAT_DIGITS;
}

static bool
add_terms(const Model *model, Expr *expression, int sign, ScanColumn *column)
{
	const OpExpr *operation = (const OpExpr *) expression;
	Oid type = getBaseType(type_of(expression));
	Widening widening;
	int number = 0;

	check_stack_depth();
	if (!is_exact(type))
		return false;
	if (IsA(expression, Const))
		return add_shift(expression, sign, column);
	foreach_ptr(Measure, measure, model->measures)
	{
		number++;
		if (measure->kind != &sum_measure || !equal(measure->input, expression))
			continue;
		column->terms = lappend_int(column->terms, sign * number);
		return true;
	}
	if (read_widening(expression, &widening))
		return widening.scale < 0 && add_terms(model, widening.operand, sign, column);
	if (!IsA(expression, OpExpr) || operation->opno >= FirstGenbkiObjectId)
		return false;

	const char *name = get_opname(operation->opno);
	int bits = BITS_PER_BYTE * get_typlen(type);

	if (strcmp(name, "+") != 0 && strcmp(name, "-") != 0)
		return false;
	if (type_is_integer(type) && (column->term_bits == 0 || bits < column->term_bits))
		column->term_bits = bits;
	return (list_length(operation->args) == 1 ||
			add_terms(model, linitial(operation->args), sign, column)) &&
		   add_terms(model, llast(operation->args), *name == '+' ? sign : -sign, column);
}

bool
find_terms(const Model *model, Expr *expression, ScanColumn *column)
{
	return IsA(expression, OpExpr) && add_terms(model, expression, 1, column) &&
		   column->terms != NIL;
}
