/* The formulas of perf's metrics, such as `a / b if #smt_on else d_ratio(a, c)`. */
#pragma once

#include "base/arena.h"
#include "base/error.h"

enum formula_kind {
	FORMULA_NUMBER,
	FORMULA_NAME, /* of an event or another metric */
	FORMULA_FACT, /* about the machine: #NAME */
	FORMULA_HAS_EVENT,
	FORMULA_IS_CPU, /* strcmp_cpuid_str */
	FORMULA_SOURCE_COUNT,
	FORMULA_IF, /* the second operand is the condition */
	FORMULA_MIN,
	FORMULA_MAX,
	FORMULA_SAFE_RATIO, /* 0 where it would divide by that */
	FORMULA_OPERATOR,
};

struct formula {
	enum formula_kind kind;
	char symbol; /* of an operator */
	double number;
	const char *name; /* without its escapes, and with / for @ */
	struct formula *operands[3];
	const void *meaning; /* of the name; for the caller to set */
};

struct formula *formula_parse(struct arena *arena, const char *text, struct error *error);

/* Gives the value of a formula that has a name, or NaN. */
typedef double name_evaluator(void *context, const struct formula *named);

/* NaN if a value that it needs is. */
double formula_evaluate(const struct formula *formula, name_evaluator *evaluate, void *context);
