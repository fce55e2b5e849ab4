#include "cli/options.h"

#include "base/text.h"

bool option_set_flag(void *member, const char *value, struct error *error)
{
	(void)error;
	*(bool *)member = value;
	return true;
}

bool option_count_uses(void *member, const char *value, struct error *error)
{
	unsigned *uses = member;

	(void)error;
	*uses = value ? *uses + 1 : 0;
	return true;
}

bool option_set_text(void *member, const char *value, struct error *error)
{
	*(const char **)member = value;
	return *value || fail(error, "it is empty");
}

bool option_add_text(void *member, const char *value, struct error *error)
{
	(void)error;
	array_push((struct text_list *)member, value);
	return true;
}

bool option_set_count(void *member, const char *value, struct error *error)
{
	uint64_t *count = member;

	return (text_to_u64(value, count) && *count > 0 && *count <= INT64_MAX) ||
	       fail(error, "'%s' is not a whole number above 0", value);
}

bool option_set_number(void *member, const char *value, struct error *error)
{
	uint64_t *number = member;

	return (text_to_u64(value, number) && *number <= INT32_MAX) ||
	       fail(error, "'%s' is not a whole number up to %d", value, INT32_MAX);
}

bool option_set_percent(void *member, const char *value, struct error *error)
{
	return text_to_percent(value, member) ||
	       fail(error, "'%s' is not a percentage from 0 to 100", value);
}

bool option_is_always_so(void *member, const char *value, struct error *error)
{
	(void)member;
	return value || fail(error, "plumb cannot turn it off");
}

bool option_is_needless(void *member, const char *value, struct error *error)
{
	(void)member;
	(void)value;
	(void)error;
	return true;
}

bool option_is_lacking(void *member, const char *value, struct error *error)
{
	(void)member;
	(void)value;
	return fail(error, "it is perf's, and plumb does not have it");
}
