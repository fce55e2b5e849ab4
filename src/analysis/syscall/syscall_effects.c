#include "analysis/syscall/syscall_effects.h"

#include "base/text.h"

#include <fcntl.h>
#include <limits.h>
#include <linux/close_range.h>
#include <sched.h>

static const struct argument *argument_at(const struct traced_syscall *traced, size_t index)
{
	return &traced->type->signature.arguments[index];
}

static uint32_t number_at(const struct traced_syscall *traced, size_t index)
{
	return (uint32_t)traced_syscall_value(traced, argument_at(traced, index));
}

static uint64_t flags_in(const struct traced_syscall *traced, const struct argument *argument)
{
	if (argument->type != ARGUMENT_FLAGS_AHEAD)
		return traced_syscall_value(traced, argument);

	struct cursor copied = traced_syscall_memory(traced, argument);

	return cursor_u64(&copied);
}

static bool asks_to_close_on_exec(const struct traced_syscall *traced)
{
	for (size_t i = 0; i < traced->type->signature.count; i++) {
		const struct argument *argument = argument_at(traced, i);

		if (argument->constants &&
		    (flags_in(traced, argument) & argument->constants->close_on_exec))
			return true;
	}
	return false;
}

void syscall_effects_at_entry(struct descriptors *descriptors, const struct traced_syscall *traced)
{
	const uint64_t tables = CLONE_FILES | CLONE_FS;
	enum syscall_effect effect = traced->type->signature.effect;
	int32_t pid = traced->call.pid;

	if (effect == EFFECT_CLOSES && (int32_t)number_at(traced, 0) >= 0)
		descriptors_set(descriptors, pid, (int32_t)number_at(traced, 0), NULL, false);
	if (effect == EFFECT_USES_RING)
		descriptors_give_up(descriptors, pid);
	if (effect != EFFECT_CLONES && effect != EFFECT_UNSHARES)
		return;

	uint64_t flags = flags_in(traced, argument_at(traced, 0));

	if ((flags & tables) != (flags & CLONE_THREAD ? tables : 0) ||
	    (effect == EFFECT_CLONES && (flags & CLONE_THREAD) &&
	     !descriptors->recording->events.items[0]->attr.inherit))
		descriptors_give_up(descriptors, pid);
}

/* As the process named it, after the folder that it is relative to if that is known. The caller
 * frees it. */
static char *named_path(const struct descriptors *descriptors, const struct traced_syscall *traced)
{
	const struct signature *signature = &traced->type->signature;
	const struct argument *name = signature_find(signature, ARGUMENT_PATH);

	if (!name)
		return traced->paths[0] ? copy_string(traced->paths[0]) : NULL;

	struct cursor copied = traced_syscall_memory(traced, name);
	const char *path = cursor_string(&copied);
	bool starts_at_fd = signature_find(signature, ARGUMENT_FOLDER_FD) &&
			    (int32_t)number_at(traced, 0) != AT_FDCWD;
	const char *folder = starts_at_fd
				     ? traced->paths[0]
				     : descriptors_path(descriptors, traced->call.pid, AT_FDCWD);

	if (copied.overrun || (*path != '/' && starts_at_fd && !folder))
		return NULL;
	if (*path == '/' || !folder)
		return copy_string(path);
	while (text_starts_with(path, "./"))
		path += 2;
	if (!*path || text_equals(path, "."))
		return copy_string(folder);
	if (strlen(folder) + strlen(path) >= PATH_MAX)
		return NULL;
	return format_string("%s%s%s", folder, text_ends_with(folder, "/") ? "" : "/", path);
}

static void set_named(struct descriptors *descriptors, const struct traced_syscall *traced,
		      int32_t fd)
{
	char *path = named_path(descriptors, traced);

	descriptors_set(descriptors, traced->call.pid, fd, path, asks_to_close_on_exec(traced));
	free(path);
}

static void set_made(struct descriptors *descriptors, const struct traced_syscall *traced)
{
	const struct signature *signature = &traced->type->signature;
	const struct argument *pair = signature_find(signature, ARGUMENT_NEW_FDS);
	struct cursor fds = pair ? traced_syscall_memory(traced, pair) : (struct cursor){ 0 };
	bool closes_on_exec = asks_to_close_on_exec(traced);

	if (!pair)
		descriptors_set(descriptors, traced->call.pid, (int32_t)traced->call.result,
				signature->made, closes_on_exec);
	for (int i = 0; i < 2 && fds.left; i++)
		descriptors_set(descriptors, traced->call.pid, (int32_t)cursor_u32(&fds),
				signature->made, closes_on_exec);
}

static void follow_fcntl(struct descriptors *descriptors, const struct traced_syscall *traced)
{
	uint32_t fd = number_at(traced, 0), command = number_at(traced, 1);

	if (command == F_DUPFD || command == F_DUPFD_CLOEXEC)
		descriptors_set(descriptors, traced->call.pid, (int32_t)traced->call.result,
				traced->paths[0], command == F_DUPFD_CLOEXEC);
	if (command == F_SETFD)
		descriptors_mark(descriptors, traced->call.pid, fd, fd,
				 number_at(traced, 2) & FD_CLOEXEC);
}

void syscall_effects_at_exit(struct descriptors *descriptors, const struct traced_syscall *traced)
{
	int32_t pid = traced->call.pid, result = (int32_t)traced->call.result;

	if (result < 0)
		return;
	switch (traced->type->signature.effect) {
	case EFFECT_OPENS:
		set_named(descriptors, traced, result);
		break;
	case EFFECT_CHANGES_FOLDER:
		set_named(descriptors, traced, AT_FDCWD);
		break;
	case EFFECT_MAKES:
		set_made(descriptors, traced);
		break;
	case EFFECT_DUPLICATES:
		descriptors_set(descriptors, pid, result, traced->paths[0],
				asks_to_close_on_exec(traced));
		break;
	case EFFECT_CONTROLS:
		follow_fcntl(descriptors, traced);
		break;
	case EFFECT_CLOSES_RANGE:
		if (number_at(traced, 2) & CLOSE_RANGE_CLOEXEC)
			descriptors_mark(descriptors, pid, number_at(traced, 0),
					 number_at(traced, 1), true);
		else
			descriptors_close(descriptors, pid, number_at(traced, 0),
					  number_at(traced, 1));
		break;
	default:
		break;
	}
}
