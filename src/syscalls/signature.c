#include "syscalls/signature.h"

#include "base/text.h"
#include "syscalls/known_syscalls.h"

#include <stdio.h>

static void set_type(struct argument *argument, const char *word)
{
	static const char *const types[] = {
		[ARGUMENT_HEX] = "hex",	     [ARGUMENT_POINTER] = "ptr",
		[ARGUMENT_INT] = "int",	     [ARGUMENT_LONG] = "long",
		[ARGUMENT_SIZE] = "size",    [ARGUMENT_INT64] = "i64",
		[ARGUMENT_MODE] = "mode",    [ARGUMENT_CONSTANTS] = "",
		[ARGUMENT_FD] = "fd",	     [ARGUMENT_FOLDER_FD] = "dir",
		[ARGUMENT_PATH] = "path",    [ARGUMENT_TEXT] = "text",
		[ARGUMENT_TEXTS] = "texts",  [ARGUMENT_ADDRESS] = "sockaddr",
		[ARGUMENT_TIME] = "time",    [ARGUMENT_TIME64] = "time64",
		[ARGUMENT_FLAGS_AHEAD] = "", [ARGUMENT_NEW_FDS] = "fds",
	};

	for (size_t type = 0; type < COUNT_OF(types); type++)
		if (text_equals(types[type], word)) {
			argument->type = (enum argument_type)type;
			return;
		}
	argument->type = *word == '*' ? ARGUMENT_FLAGS_AHEAD : ARGUMENT_CONSTANTS;
	argument->constants = constants_named(word + (*word == '*'));
}

static void parse_arguments(const char *list, const struct abi *abi, struct signature *signature)
{
	char *copy = copy_string(list), *rest = copy;
	unsigned slot = 0;

	for (char *item; slot < SYSCALL_ARGUMENTS && (item = text_next_item(&rest, " "));) {
		struct argument *argument = &signature->arguments[signature->count];
		const char *name = strsep(&item, ":");

		snprintf(argument->name, sizeof argument->name, "%s", name);
		set_type(argument, item ? item : "ptr");

		bool is_pair = argument->type == ARGUMENT_INT64 && abi->word_size == 4;

		slot += is_pair && abi->aligns_pairs && slot % 2;
		argument->slot = (uint8_t)slot;
		slot += 1 + is_pair;
		signature->count += slot <= SYSCALL_ARGUMENTS;
	}
	free(copy);
}

bool signature_of(const char *name, const struct abi *abi, struct signature *signature)
{
	static const struct known_syscall unknown = {
		.arguments = "arg0:hex arg1:hex arg2:hex arg3:hex arg4:hex arg5:hex"
	};
	const struct known_syscall *known = known_syscall_named(name, abi);
	const struct known_syscall *call = known ? known : &unknown;

	*signature = (struct signature){ .effect = call->effect, .made = call->made };
	parse_arguments(call->arguments, abi, signature);
	return known;
}

const struct argument *signature_find(const struct signature *signature, enum argument_type type)
{
	for (size_t i = 0; i < signature->count; i++)
		if (signature->arguments[i].type == type)
			return &signature->arguments[i];
	return NULL;
}

uint64_t argument_value(const struct argument *argument, const struct abi *abi,
			const uint64_t registers[SYSCALL_ARGUMENTS])
{
	uint64_t value = registers[argument->slot];
	bool is_narrow = abi->word_size == 4;

	switch (argument->type) {
	case ARGUMENT_INT:
	case ARGUMENT_FD:
	case ARGUMENT_FOLDER_FD:
		return (uint64_t)(int32_t)value;
	case ARGUMENT_LONG:
		return is_narrow ? (uint64_t)(int32_t)value : value;
	case ARGUMENT_INT64:
		if (!is_narrow)
			return value;
		return abi->is_big_endian ? value << 32 | (uint32_t)registers[argument->slot + 1]
					  : registers[argument->slot + 1] << 32 | (uint32_t)value;
	default:
		return is_narrow ? (uint32_t)value : value;
	}
}
