#include "analysis/stat/metric_expression.h"

#include "base/buffer.h"
#include "base/text.h"

#include <ctype.h>
#include <math.h>

#define SPACES " \t\r\n"

/* Each operator adds a level too, so this bounds all that walks a formula. */
enum { DEEPEST = 1000 };

struct formula_parser {
	struct arena *arena;
	const char *at;
	const char *mistake; /* the first */
	unsigned depth;
};

static bool is_in_name(char letter)
{
	return isalnum((unsigned char)letter) || (letter && strchr("_.:@?\\", letter));
}

static bool take(struct formula_parser *parser, const char *token)
{
	const char *at = parser->at + strspn(parser->at, SPACES);

	if (parser->mistake || !text_starts_with(at, token) ||
	    (isalpha((unsigned char)*token) && is_in_name(at[strlen(token)])))
		return false;
	parser->at = at + strlen(token);
	return true;
}

static void expect(struct formula_parser *parser, const char *token, const char *mistake)
{
	if (!take(parser, token) && !parser->mistake)
		parser->mistake = mistake;
}

static struct formula *keep(struct formula_parser *parser, struct formula formula)
{
	return arena_copy(parser->arena, &formula, sizeof formula);
}

static struct formula *parse_name(struct formula_parser *parser, enum formula_kind kind)
{
	const char *at = parser->at + strspn(parser->at, SPACES);
	struct buffer name = { 0 };

	for (; is_in_name(*at); at++)
		array_push(&name, (uint8_t)(*at == '\\' && at[1] ? *++at : *at == '@' ? '/' : *at));
	if (!name.count && !parser->mistake)
		parser->mistake = "a name or a number is missing";
	parser->at = at;

	struct formula *named =
		keep(parser, (struct formula){ kind, .name = arena_copy_string(
							     parser->arena, buffer_text(&name)) });

	array_free(&name);
	return named;
}

static struct formula *parse_choice(struct formula_parser *parser);

static struct formula *parse_call(struct formula_parser *parser, enum formula_kind kind)
{
	struct formula *call;

	expect(parser, "(", "a function lacks its (");
	if (kind < FORMULA_IF) {
		call = parse_name(parser, kind);
	} else {
		call = keep(parser, (struct formula){ kind, .operands[0] = parse_choice(parser) });
		expect(parser, ",", "a function lacks its second argument");
		call->operands[1] = parse_choice(parser);
	}
	expect(parser, ")", "a ) is missing");
	return call;
}

static bool descend(struct formula_parser *parser)
{
	if (++parser->depth > DEEPEST && !parser->mistake)
		parser->mistake = "it is nested too deeply";
	return !parser->mistake;
}

static struct formula *parse_operand(struct formula_parser *parser)
{
	static const struct {
		const char *name;
		enum formula_kind kind;
	} functions[] = { { "min", FORMULA_MIN },
			  { "max", FORMULA_MAX },
			  { "d_ratio", FORMULA_SAFE_RATIO },
			  { "has_event", FORMULA_HAS_EVENT },
			  { "source_count", FORMULA_SOURCE_COUNT },
			  { "strcmp_cpuid_str", FORMULA_IS_CPU } };
	const char *start = parser->at + strspn(parser->at, SPACES);
	char *end;

	if (take(parser, "(")) {
		struct formula *inner = parse_choice(parser);

		expect(parser, ")", "a ) is missing");
		return inner;
	}
	if (take(parser, "#"))
		return parse_name(parser, FORMULA_FACT);
	for (size_t i = 0; i < COUNT_OF(functions); i++)
		if (take(parser, functions[i].name))
			return parse_call(parser, functions[i].kind);

	double number = strtod(start, &end);

	if ((!isdigit((unsigned char)*start) && *start != '.') || is_in_name(*end))
		return parse_name(parser, FORMULA_NAME);
	parser->at = end;
	return keep(parser, (struct formula){ FORMULA_NUMBER, .number = number });
}

static struct formula *join(struct formula_parser *parser, char symbol, struct formula *left,
			    struct formula *right)
{
	return keep(parser,
		    (struct formula){ FORMULA_OPERATOR, symbol, .operands = { left, right } });
}

static struct formula *parse_signed(struct formula_parser *parser)
{
	bool is_negative = false;

	while (take(parser, "-"))
		is_negative = !is_negative;

	struct formula *operand = parse_operand(parser);

	return is_negative ? join(parser, '-',
				  keep(parser, (struct formula){ .kind = FORMULA_NUMBER }), operand)
			   : operand;
}

/* One of those, or 0. */
static char take_operator(struct formula_parser *parser, const char *symbols)
{
	while (*symbols && !take(parser, (char[]){ *symbols, '\0' }))
		symbols++;
	return *symbols;
}

static struct formula *parse_level(struct formula_parser *parser, size_t level)
{
	static const char *const levels[] = { "|", "^", "&", "<>", "+-", "*/%" };
	unsigned depth = parser->depth;

	if (level == COUNT_OF(levels))
		return parse_signed(parser);

	struct formula *left = parse_level(parser, level + 1);

	for (char symbol; (symbol = take_operator(parser, levels[level])) && descend(parser);)
		left = join(parser, symbol, left, parse_level(parser, level + 1));
	parser->depth = depth;
	return left;
}

static struct formula *parse_choice(struct formula_parser *parser)
{
	if (!descend(parser))
		return keep(parser, (struct formula){ .kind = FORMULA_NUMBER });

	struct formula *formula = parse_level(parser, 0);

	if (take(parser, "if")) {
		formula = keep(parser, (struct formula){ FORMULA_IF, .operands[0] = formula });
		formula->operands[1] = parse_level(parser, 0);
		expect(parser, "else", "an if lacks its else");
		formula->operands[2] = parse_choice(parser);
	}
	parser->depth--;
	return formula;
}

struct formula *formula_parse(struct arena *arena, const char *text, struct error *error)
{
	struct formula_parser parser = { arena, .at = text };
	struct formula *formula = parse_choice(&parser);

	if (!parser.mistake && parser.at[strspn(parser.at, SPACES)])
		parser.mistake = "an operator is missing";
	if (!parser.mistake)
		return formula;
	error_set(error, "%s, before '%.40s'", parser.mistake, parser.at);
	return NULL;
}

static double operate(char symbol, double a, double b)
{
	switch (symbol) {
	case '+':
		return a + b;
	case '-':
		return a - b;
	case '*':
		return a * b;
	case '/':
		return b == 0 ? NAN : a / b;
	case '%':
		return fmod(trunc(a), trunc(b));
	case '<':
		return a < b;
	case '>':
		return a > b;
	case '&':
		return a != 0 && b != 0;
	case '|':
		return a != 0 || b != 0;
	default:
		return (a != 0) != (b != 0);
	}
}

double formula_evaluate(const struct formula *formula, name_evaluator *evaluate, void *context)
{
	struct formula *const *operands = formula->operands;

	if (formula->kind == FORMULA_NUMBER)
		return formula->number;
	if (formula->name)
		return evaluate(context, formula);

	double second = formula_evaluate(operands[1], evaluate, context);

	if (isnan(second))
		return NAN;

	double first = formula_evaluate(
		operands[formula->kind == FORMULA_IF && second == 0 ? 2 : 0], evaluate, context);

	if (isnan(first) || formula->kind == FORMULA_IF)
		return first;
	if (formula->kind == FORMULA_OPERATOR)
		return operate(formula->symbol, first, second);
	if (formula->kind == FORMULA_SAFE_RATIO)
		return second == 0 ? 0 : first / second;
	return formula->kind == FORMULA_MIN ? fmin(first, second) : fmax(first, second);
}
