#include "views/syscall/syscall_arguments.h"

#include "base/text.h"

#include <arpa/inet.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>

enum { MAKES_A_FILE = O_CREAT | 020000000 /* the bit that is O_TMPFILE's own */ };

void syscall_add_name(struct buffer *out, const struct syscall_type *type, int64_t number)
{
	if (type->name)
		buffer_add_text(out, type->name);
	else
		buffer_format(out, "syscall_%" PRId64, number);
}

static void add_signed(struct buffer *out, uint64_t value)
{
	if ((int64_t)value < 0)
		buffer_add_text(out, "-");
	buffer_add_decimal(out, (int64_t)value < 0 ? -value : value, 0);
}

static void add_hex(struct buffer *out, uint64_t value)
{
	buffer_add_text(out, value ? "0x" : "");
	buffer_add_hex(out, value);
}

static void add_pointer(struct buffer *out, uint64_t value)
{
	if (value)
		add_hex(out, value);
	else
		buffer_add_text(out, "NULL");
}

/* No text can pass for the end of itself, or for another line. */
static void add_enclosed(struct buffer *out, const char *text, const char *marks)
{
	const char special[] = { marks[1], '\\', '\0' };
	struct arena arena = { 0 };

	buffer_add(out, marks, 1);
	while (*text) {
		size_t length = strcspn(text, special);

		buffer_add_text(
			out,
			text_printable(&arena, text[length] ? arena_copy_text(&arena, text, length)
							    : text));
		text += length;
		if (*text)
			buffer_format(out, "\\%c", *text++);
	}
	buffer_add(out, marks + 1, 1);
	arena_free(&arena);
}

/* The rest return whether what was copied is enough. If not, they add nothing. */

static bool add_text(struct buffer *out, struct cursor copied, size_t longest)
{
	const char *text = cursor_string(&copied);

	if (copied.overrun)
		return false;
	add_enclosed(out, text, "\"\"");
	if (strlen(text) + 1 >= longest)
		buffer_add_text(out, "...");
	return true;
}

static bool add_texts(struct buffer *out, const struct traced_syscall *traced, uint64_t list)
{
	size_t word = traced->type->abi->word_size;

	for (size_t i = 0;; i++) {
		struct cursor copied = augmented_args_find(traced->augmented, list + i * word);
		uint64_t item = cursor_word(&copied, word);

		if (copied.overrun && !i)
			return false;
		buffer_add_text(out, !i ? "[" : item || copied.overrun ? ", " : "");
		if (!item || i == MOST_LISTED_TEXTS) {
			buffer_add_text(out, item || copied.overrun ? "...]" : "]");
			return true;
		}
		if (!add_text(out, augmented_args_find(traced->augmented, item),
			      LONGEST_LISTED_TEXT))
			add_pointer(out, item);
	}
}

static void add_internet_address(struct buffer *out, struct cursor rest, int family)
{
	char text[INET6_ADDRSTRLEN];

	rest.swapped = !HOST_IS_BIG_ENDIAN;

	unsigned port = cursor_u16(&rest);

	cursor_take(&rest, family == AF_INET6 ? sizeof(uint32_t) : 0);

	const uint8_t *address = cursor_take(&rest, family == AF_INET6 ? sizeof(struct in6_addr)
								       : sizeof(struct in_addr));

	if (address && inet_ntop(family, address, text, sizeof text))
		buffer_format(out, ", port: %u, addr: %s", port, text);
}

/* One that starts with a NUL is in no file system. */
static void add_socket_path(struct buffer *out, struct cursor rest)
{
	bool is_abstract = !*rest.at;
	char *path =
		allocated(strndup((const char *)rest.at + is_abstract, rest.left - is_abstract));

	buffer_add_text(out, is_abstract ? ", path: @" : ", path: ");
	add_enclosed(out, path, "\"\"");
	free(path);
}

static bool add_socket_address(struct buffer *out, struct cursor copied, const struct abi *abi)
{
	uint16_t family = cursor_u16(&copied);

	if (copied.overrun)
		return false;
	buffer_add_text(out, "{ .family: ");
	constants_add_text(out, constants_named("family"), abi, family);
	if (family == AF_INET || family == AF_INET6)
		add_internet_address(out, copied, family);
	else if (family == AF_UNIX && copied.left)
		add_socket_path(out, copied);
	buffer_add_text(out, " }");
	return true;
}

static bool add_time(struct buffer *out, struct cursor copied, size_t word_size)
{
	uint64_t seconds = cursor_word(&copied, word_size);
	uint32_t nanoseconds = (uint32_t)cursor_word(&copied, word_size);

	if (!copied.overrun)
		buffer_format(out, "{ .tv_sec: %" PRIu64 ", .tv_nsec: %u }", seconds, nanoseconds);
	return !copied.overrun;
}

static bool add_flags_ahead(struct buffer *out, struct cursor copied, const struct constants *set,
			    const struct abi *abi)
{
	uint64_t flags = cursor_u64(&copied);

	if (copied.overrun)
		return false;
	buffer_add_text(out, "{ .flags: ");
	constants_add_text(out, set, abi, (uint32_t)flags);
	if (flags > UINT32_MAX)
		buffer_format(out, "|%#" PRIx64, flags >> 32 << 32);
	buffer_add_text(out, " }");
	return true;
}

static bool add_new_fds(struct buffer *out, struct cursor copied)
{
	int32_t first = (int32_t)cursor_u32(&copied), second = (int32_t)cursor_u32(&copied);

	if (!copied.overrun)
		buffer_format(out, "[%d, %d]", first, second);
	return !copied.overrun;
}

static bool add_new_program(struct buffer *out, const struct traced_syscall *traced)
{
	/* After execveat, it is a path that the kernel has made up. */
	return !signature_find(&traced->type->signature, ARGUMENT_FOLDER_FD) &&
	       add_text(out, augmented_args_find(traced->augmented, AUGMENTED_NEW_PROGRAM),
			LONGEST_COPIED_TEXT);
}

static bool add_pointed_to(struct buffer *out, const struct traced_syscall *traced,
			   const struct argument *argument)
{
	struct cursor copied = traced_syscall_memory(traced, argument);
	const struct abi *abi = traced->type->abi;

	switch (argument->type) {
	case ARGUMENT_PATH:
	case ARGUMENT_TEXT:
		return add_text(out, copied, LONGEST_COPIED_TEXT) || add_new_program(out, traced);
	case ARGUMENT_TEXTS:
		return add_texts(out, traced, traced_syscall_value(traced, argument));
	case ARGUMENT_ADDRESS:
		return add_socket_address(out, copied, abi);
	case ARGUMENT_TIME:
	case ARGUMENT_TIME64:
		return add_time(out, copied, argument->type == ARGUMENT_TIME ? abi->word_size : 8);
	case ARGUMENT_FLAGS_AHEAD:
		return add_flags_ahead(out, copied, argument->constants, abi);
	default:
		return !traced_syscall_error(traced) && add_new_fds(out, copied);
	}
}

static void add_argument(struct buffer *out, const struct traced_syscall *traced, size_t index)
{
	const struct argument *argument = &traced->type->signature.arguments[index];
	uint64_t value = traced_syscall_value(traced, argument);

	if (argument->type == ARGUMENT_HEX)
		add_hex(out, value);
	else if (argument->type == ARGUMENT_SIZE)
		buffer_add_decimal(out, value, 0);
	else if (argument->type == ARGUMENT_MODE)
		buffer_format(out, "%#o", (uint16_t)value);
	else if (argument->type == ARGUMENT_CONSTANTS)
		constants_add_text(out, argument->constants, traced->type->abi, (uint32_t)value);
	else if (argument->type == ARGUMENT_FOLDER_FD && (int64_t)value == AT_FDCWD)
		buffer_add_text(out, "CWD");
	else if (argument->type != ARGUMENT_POINTER && argument->type < ARGUMENT_PATH)
		add_signed(out, value);
	else if (argument->type == ARGUMENT_POINTER || !add_pointed_to(out, traced, argument))
		add_pointer(out, value);
	/* It may have been closed in a way that the trace does not show. */
	if (traced->paths[index] && traced_syscall_error(traced) != EBADF)
		add_enclosed(out, traced->paths[index], "<>");
}

/* Else it is whatever was in the register. */
static bool is_given(const struct traced_syscall *traced, const struct argument *argument)
{
	return argument->type != ARGUMENT_MODE || traced->type->signature.effect != EFFECT_OPENS ||
	       argument[-1].type != ARGUMENT_CONSTANTS ||
	       (traced_syscall_value(traced, argument - 1) & MAKES_A_FILE);
}

void syscall_add_arguments(struct buffer *out, const struct traced_syscall *traced)
{
	const struct signature *signature = &traced->type->signature;

	if (traced->step == SYSCALL_RETURNED_UNPAIRED) {
		size_t start = out->count;

		buffer_add_text(out, "filename: ");
		if (!add_new_program(out, traced))
			out->count = start;
		return;
	}
	for (size_t i = 0; i < signature->count && is_given(traced, &signature->arguments[i]);
	     i++) {
		buffer_add_text(out, i ? ", " : "");
		buffer_add_text(out, signature->arguments[i].name);
		buffer_add_text(out, ": ");
		add_argument(out, traced, i);
	}
}

void syscall_add_result(struct buffer *out, const struct traced_syscall *traced)
{
	const struct abi *abi = traced->type->abi;
	uint64_t result = (uint64_t)traced->call.result;
	int error = traced_syscall_error(traced);
	struct error_words words =
		error ? abi_describe_error(abi, error) : (struct error_words){ 0 };

	if (traced->step == SYSCALL_EXIT_MISSED)
		buffer_add_text(out, "? (its exit may have been lost)");
	else if (traced->step == SYSCALL_STILL_RUNNING)
		buffer_add_text(out, "? (not returned yet)");
	else if (!traced_syscall_has_returned(traced))
		buffer_add_text(out, "?");
	else if (words.name)
		buffer_format(out, "-1 %s (%s)", words.name, words.meaning);
	else if (error)
		buffer_format(out, "-1 (error %d)", error);
	else if (traced->type->signature.effect == EFFECT_RETURNS_ADDRESS)
		add_hex(out, abi->word_size == 4 ? (uint32_t)result : result);
	else
		add_signed(out, result);
}
