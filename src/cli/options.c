#include "cli/options.h"

#include "base/text.h"

bool option_set_flag(void *member, const char *value, struct error *error)
{
	(void)error;
	*(bool *)member = value;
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

bool option_can_be_negated(const struct option_spec *spec)
{
	return spec->use == VALUE_NONE && spec->name && !text_starts_with(spec->name, "no-");
}
