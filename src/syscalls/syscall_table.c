#include "syscalls/syscall_table.h"

#include "base/text.h"

#include <fnmatch.h>
#include <sys/utsname.h>

enum { FIRST_ARM_CALL = 0xf0000, ARM_CALLS = 8, NO_NUMBER = -1 };

bool syscall_table_init(struct syscall_table *table, const char *machine)
{
	static const struct abi unknown = { .word_size = 8 };
	const struct abi *native = abi_of_machine(machine, ABI_NATIVE);

	*table = (struct syscall_table){
		.abis = { native ? native : &unknown, abi_of_machine(machine, ABI_COMPATIBLE) },
	};
	return native && !abi_names_absence();
}

bool syscall_table_init_for_host(struct syscall_table *table)
{
	struct utsname host;

	uname(&host);
	return syscall_table_init(table, host.machine);
}

static bool can_have_name(int64_t number)
{
	return (uint64_t)number < USUAL_SYSCALL_NUMBERS ||
	       (uint64_t)number - FIRST_ARM_CALL < ARM_CALLS;
}

static struct syscall_type describe(const struct abi *abi, int number)
{
	struct syscall_type type = { .abi = abi, .name = abi_name_call(abi, number) };

	signature_of(type.name ? type.name : "", abi, &type.signature);
	return type;
}

static bool matches(const char *pattern, const struct syscall_type *type)
{
	if (text_equals(pattern, "file"))
		return signature_find(&type->signature, ARGUMENT_PATH);
	return type->name && fnmatch(pattern, type->name, FNM_CASEFOLD) == 0;
}

static bool matches_any(const struct abi *abi, const char *pattern, int first, int count,
			struct spelling *spelling)
{
	bool found = false;

	for (int number = first; abi && !found && number < first + count; number++) {
		struct syscall_type type = describe(abi, number);

		found = matches(pattern, &type);
		if (type.name)
			spelling_offer(spelling, type.name);
		free(type.name);
	}
	return found;
}

bool syscall_table_choose(struct syscall_table *table, const char *pattern, bool excludes,
			  struct spelling *spelling)
{
	for (size_t width = 0; width < ABI_WIDTH_COUNT; width++)
		if (matches_any(table->abis[width], pattern, 0, USUAL_SYSCALL_NUMBERS, spelling) ||
		    matches_any(table->abis[width], pattern, FIRST_ARM_CALL, ARM_CALLS, spelling)) {
			array_push(&table->patterns,
				   (struct syscall_pattern){ copy_string(pattern), excludes });
			return true;
		}
	return false;
}

static bool is_chosen(const struct syscall_table *table, const struct syscall_type *type)
{
	bool some_are_named = false, is_named = false;

	array_for_each (pattern, &table->patterns) {
		bool is_match = matches(pattern->text, type);

		if (is_match && pattern->excludes)
			return false;
		some_are_named |= !pattern->excludes;
		is_named |= is_match;
	}
	return is_named || !some_are_named;
}

const struct syscall_type *syscall_table_find(struct syscall_table *table, enum abi_width width,
					      int64_t number)
{
	int known_as = can_have_name(number) ? (int)number : NO_NUMBER;
	uint32_t *index = map_slot(&table->by_number, (uint32_t)known_as, width);

	if (*index == MAP_ABSENT) {
		struct syscall_type type =
			describe(table->abis[table->abis[width] ? width : ABI_NATIVE], known_as);

		type.is_chosen = is_chosen(table, &type);
		*index = (uint32_t)table->types.count;
		array_push(&table->types, copy_bytes(&type, sizeof type));
	}
	return table->types.items[*index];
}

static bool shows_descriptors(struct syscall_table *table)
{
	for (int number = 0; !table->has_looked_for_descriptors && number < USUAL_SYSCALL_NUMBERS;
	     number++)
		for (enum abi_width width = 0; width < ABI_WIDTH_COUNT; width++) {
			const struct syscall_type *type = syscall_table_find(table, width, number);

			table->shows_descriptors |=
				type->is_chosen &&
				(signature_find(&type->signature, ARGUMENT_FD) ||
				 signature_find(&type->signature, ARGUMENT_FOLDER_FD));
		}
	table->has_looked_for_descriptors = true;
	return table->shows_descriptors;
}

bool syscall_table_needs(struct syscall_table *table, const struct syscall_type *type)
{
	return type->is_chosen || (type->signature.effect >= EFFECT_OPENS &&
				   !table->ignores_descriptors && shows_descriptors(table));
}

void syscall_table_free(struct syscall_table *table)
{
	array_for_each (type, &table->types) {
		free((*type)->name);
		free(*type);
	}
	array_for_each (pattern, &table->patterns)
		free(pattern->text);
	array_free(&table->types);
	array_free(&table->patterns);
	map_free(&table->by_number);
}
