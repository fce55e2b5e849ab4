/* uprobe:BINARY:FUNCTION */
#include "base/file.h"
#include "base/text.h"
#include "capture/events/event_draft.h"
#include "capture/events/uprobes.h"
#include "capture/host/tracefs.h"

#include <link.h>
#include <unistd.h>

static const char *find_program(struct arena *arena, const char *name)
{
	const char *folders = getenv("PATH");
	char *rest = arena_copy_string(arena, folders ? folders : "");

	for (const char *folder; (folder = text_next_item(&rest, ":"));) {
		const char *path = arena_format(arena, "%s/%s", folder, name);

		if (access(path, X_OK) == 0)
			return path;
	}
	return NULL;
}

static bool has_our_word_size(const char *path)
{
	unsigned char start[EI_NIDENT] = { 0 };
	int fd = file_open_regular(path);
	bool was_read = fd >= 0 && read(fd, start, sizeof start) > 0;

	file_close(fd);
	return was_read && start[EI_CLASS] == (sizeof(void *) == 8 ? ELFCLASS64 : ELFCLASS32);
}

/* "libc" or "libc.so.6". Every format of the loader's cache holds whole paths as C strings. */
static const char *find_library(struct arena *arena, const char *name)
{
	const char *found = NULL, *stem = arena_format(arena, "%s.so.", name);
	struct buffer cache = { 0 };

	file_read("/etc/ld.so.cache", &cache);
	for (size_t at = 0; !found && at < cache.count;
	     at += strlen((char *)cache.items + at) + 1) {
		const char *path = (char *)cache.items + at, *base = text_base_name(path);

		if (*path == '/' && (text_equals(base, name) || text_starts_with(base, stem)) &&
		    has_our_word_size(path))
			found = arena_copy_string(arena, path);
	}
	array_free(&cache);
	return found;
}

static const char *find_binary(struct arena *arena, const char *name)
{
	if (strchr(name, '/') || access(name, F_OK) == 0)
		return name;

	const char *path = find_program(arena, name);

	if (!path)
		path = find_library(arena, name);
	return path ? path : name;
}

static bool define(struct event_list *list, const char *path, const struct offset_list *offsets,
		   bool on_return, struct event_draft *draft, struct error *error)
{
	const char *root = tracefs_root(error);
	uint64_t id;

	if (root && !list->uprobes)
		list->uprobes = uprobes_new(root, error);
	if (!root || !list->uprobes)
		return false;
	draft->terms.tracepoint = uprobes_define(list->uprobes, &list->recording->arena, path,
						 offsets, on_return, error);
	if (!draft->terms.tracepoint || !tracefs_read_id(root, draft->terms.tracepoint, &id, error))
		return false;
	draft->terms.kind = EVENT_UPROBE;
	draft->attr.type = PERF_TYPE_TRACEPOINT;
	draft->attr.config = id;
	return true;
}

bool event_uprobe_parse(struct event_list *list, const char *text, bool on_return,
			struct event_draft *draft, struct error *error)
{
	struct arena *arena = &list->recording->arena;
	const char *prefix = on_return ? "uretprobe" : "uprobe", *colon = strchrnul(text, ':');
	size_t length = *colon ? event_syntax_function_length(colon + 1) : 0;

	if (colon == text || !length || !list->find_function)
		return fail(error,
			    "'%s:%s' does not name a binary and a function\n"
			    "  Write %s:BINARY:FUNCTION, such as %s:libc:malloc.",
			    prefix, text, prefix, prefix);

	const char *binary = arena_copy_text(arena, text, (size_t)(colon - text));
	const char *function = arena_copy_text(arena, colon + 1, length),
		   *rest = colon + 1 + length;
	const char *path = find_binary(arena, binary);
	struct offset_list offsets = { 0 };
	bool is_defined = list->find_function(path, function, &offsets, error) &&
			  define(list, path, &offsets, on_return, draft, error);

	array_free(&offsets);
	draft->name = arena_format(arena, "%s:%s:%s", prefix, binary, function);
	draft->modifiers = *rest ? rest + 1 : "";
	return is_defined;
}
