#include "probe/probe_value.h"

#include "base/cursor.h"
#include "base/text.h"

#include <inttypes.h>

struct follower {
	struct arena *arena;
	const struct probe_argument *argument;
	struct value value;
	struct member bits; /* of the latest member */
	struct error *error;
};

static struct type_facts facts_of(struct type type)
{
	return type.source ? type.source->describe(type)
			   : (struct type_facts){ .kind = TYPE_OTHER };
}

static const char *text_of(const struct follower *follower, struct value value)
{
	if (value.place == VALUE_IN_MEMORY)
		return arena_format(
			follower->arena, "%c%s%" PRIu64 "(%s)", value.offset < 0 ? '-' : '+',
			follower->argument->is_in_user_memory ? "u" : "",
			value.offset < 0 ? -(uint64_t)value.offset : (uint64_t)value.offset,
			value.base);
	if (value.place == VALUE_STATIC)
		return arena_format(follower->arena, "@%s+%" PRId64, value.base, value.offset);
	return value.base;
}

static void dereference(struct follower *follower, struct type target)
{
	follower->value = (struct value){ VALUE_IN_MEMORY, text_of(follower, follower->value),
					  .type = target };
}

static bool refuse(const struct follower *follower, const char *why)
{
	return fail(follower->error, "'%s': %s", follower->argument->value, why);
}

static void advance(struct follower *follower, uint64_t bytes, struct type type)
{
	follower->value.offset = (int64_t)((uint64_t)follower->value.offset + bytes);
	follower->value.type = type;
}

static bool take_member(struct follower *follower, const char **path, bool is_arrow)
{
	const char *name = arena_copy_text(follower->arena, *path, strcspn(*path, ".-["));
	struct type_facts facts = facts_of(follower->value.type);
	struct member *member = &follower->bits;

	*path += strlen(name);
	if (is_arrow != (facts.kind == TYPE_POINTER))
		return refuse(follower, is_arrow ? "'->' follows what is no pointer"
						 : "'.' follows a pointer, which takes '->'");
	if (is_arrow)
		dereference(follower, facts.target);

	struct type structure = follower->value.type;

	if (facts_of(structure).kind != TYPE_STRUCT ||
	    !structure.source->find_member(structure, name, member))
		return refuse(follower,
			      arena_format(follower->arena, "there is no member '%s'", name));
	if (follower->value.place == VALUE_DIRECT)
		return refuse(follower, "the structure is in registers here");

	/* A bit field is read with the whole number that it is part of. */
	uint64_t unit = member->bit_size ? 8 * facts_of(member->type).size : 8;

	if (!unit || (member->bit_size && member->bit_offset % unit + member->bit_size > unit))
		return refuse(follower, "the bit field lies across two words");
	advance(follower, member->bit_offset / unit * unit / 8, member->type);
	member->bit_offset %= unit;
	return true;
}

static bool take_item(struct follower *follower, const char **path)
{
	struct type_facts facts = facts_of(follower->value.type);
	char *end;
	uint64_t index = strtoull(*path, &end, 0);

	if (end == *path || *end != ']')
		return refuse(follower, "an index must be a number");
	*path = end + 1;
	if (facts.kind == TYPE_POINTER)
		dereference(follower, facts.target);
	else if (facts.kind != TYPE_ARRAY || follower->value.place == VALUE_DIRECT)
		return refuse(follower, "'[' follows what is no pointer, nor an array in memory");
	advance(follower, index * facts_of(facts.target).size, facts.target);
	follower->bits.bit_size = 0;
	return true;
}

static const char *fetch_string(struct follower *follower, struct type_facts facts)
{
	if (follower->value.type.source && !facts.may_be_address && facts.kind != TYPE_POINTER &&
	    facts.kind != TYPE_ARRAY) {
		refuse(follower, "it is no pointer or array, so it is no string");
		return NULL;
	}
	if (facts.kind != TYPE_ARRAY)
		dereference(follower, facts.target);
	return arena_format(follower->arena, "%s:%s", text_of(follower, follower->value),
			    follower->argument->type);
}

static const char *fetch_number(struct follower *follower, struct type_facts facts)
{
	const char *type = follower->argument->type, *text = text_of(follower, follower->value);
	const struct member *bits = &follower->bits;
	uint64_t width = 8 * facts.size;

	if (type && type[1])
		return arena_format(follower->arena, "%s:%s", text, type);
	if (!follower->value.type.source)
		return type ? arena_format(follower->arena, "%s:%s%zu", text, type,
					   8 * sizeof(long))
			    : text;
	if (facts.kind == TYPE_STRUCT || facts.kind == TYPE_ARRAY ||
	    (width != 8 && width != 16 && width != 32 && width != 64)) {
		refuse(follower,
		       "it is no single number. Name a member or an item, or add a type such as :string");
		return NULL;
	}
	if (bits->bit_size)
		return arena_format(follower->arena, "%s:b%" PRIu64 "@%" PRIu64 "/%" PRIu64, text,
				    bits->bit_size,
				    HOST_IS_BIG_ENDIAN ? width - bits->bit_offset - bits->bit_size
						       : bits->bit_offset,
				    width);
	return arena_format(follower->arena, "%s:%c%" PRIu64, text,
			    type			  ? *type
			    : facts.kind == TYPE_SIGNED	  ? 's'
			    : facts.kind == TYPE_UNSIGNED ? 'u'
							  : 'x',
			    width);
}

const char *value_fetch(struct arena *arena, struct value value, const char *path,
			const struct probe_argument *argument, struct error *error)
{
	struct follower follower = { arena, argument, value, .error = error };
	bool is_sound =
		value.place != VALUE_GONE ||
		refuse(&follower, "the compiler has not kept it where a probe can reach it\n"
				  "  plumb probe -V lists those that it has.");

	if (is_sound && *path && !value.type.source)
		is_sound = refuse(&follower,
				  "its type is not known\n  Follow a pointer with +OFFSET(...).");
	while (is_sound && *path) {
		char mark = *path;
		bool is_arrow = text_starts_with(path, "->");

		path += 1 + is_arrow;
		is_sound = mark == '[' ? take_item(&follower, &path)
			   : mark == '.' || is_arrow
				   ? take_member(&follower, &path, is_arrow)
				   : refuse(&follower, "it is not a variable with ., -> and [N]");
	}
	if (!is_sound)
		return NULL;
	return argument->type && text_ends_with(argument->type, "string")
		       ? fetch_string(&follower, facts_of(follower.value.type))
		       : fetch_number(&follower, facts_of(follower.value.type));
}
