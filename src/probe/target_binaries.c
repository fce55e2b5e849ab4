#include "probe/target_binaries.h"

#include "base/file.h"
#include "base/map.h"
#include "base/text.h"
#include "binary/elf/elf_symbols.h"

#include <inttypes.h>
#include <limits.h>
#include <unistd.h>

enum { MOST_WORDS = 64 };

static const char *find_among(struct arena *arena, const char *folders, const char *name, int mode)
{
	char *rest = arena_copy_string(arena, folders ? folders : "");

	for (const char *folder; (folder = text_next_item(&rest, ":"));) {
		const char *path = arena_format(arena, "%s/%s", folder, name);

		if (access(path, mode) == 0)
			return path;
	}
	return NULL;
}

static size_t read_start(const char *path, void *bytes, size_t size)
{
	int fd = file_open_regular(path);
	ssize_t count = fd >= 0 ? read(fd, bytes, size) : 0;

	file_close(fd);
	return count > 0 ? (size_t)count : 0;
}

static bool has_our_word_size(const char *path)
{
	unsigned char start[EI_NIDENT] = { 0 };

	return read_start(path, start, sizeof start) &&
	       start[EI_CLASS] == (sizeof(void *) == 8 ? ELFCLASS64 : ELFCLASS32);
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

const char *binary_named(struct arena *arena, const char *name)
{
	if (strchr(name, '/') || access(name, F_OK) == 0)
		return name;

	const char *path = find_among(arena, getenv("PATH"), name, X_OK);

	if (!path)
		path = find_library(arena, name);
	return path ? path : name;
}

struct lister {
	struct arena *arena;
	struct text_list *paths;
	struct map seen; /* by inode and device */
	const char *origin, *own_folders; /* of the binary whose libraries are being added */
};

static void add_path(struct lister *lister, const char *path)
{
	struct stat status;

	if (!path || stat(path, &status) != 0 || !S_ISREG(status.st_mode))
		return;

	size_t known = lister->seen.count;

	map_number(&lister->seen, status.st_ino, (uint32_t)hash_mix(status.st_dev), 0);
	if (lister->seen.count > known)
		array_push(lister->paths, path);
}

static void add_folders(void *context, const char *folders)
{
	struct lister *lister = context;
	char *rest = arena_copy_string(lister->arena, folders);

	for (const char *folder; (folder = text_next_item(&rest, ":"));) {
		bool is_relative = text_starts_with(folder, "$ORIGIN") ||
				   text_starts_with(folder, "${ORIGIN}");

		lister->own_folders = arena_format(lister->arena, "%s:%s%s", lister->own_folders,
						   is_relative ? lister->origin : "",
						   is_relative ? strchrnul(folder, '/') : folder);
	}
}

static void add_library(void *context, const char *name)
{
	struct lister *lister = context;
	const char *path = strchr(name, '/')
				   ? arena_copy_string(lister->arena, name)
				   : find_among(lister->arena, lister->own_folders, name, R_OK);

	add_path(lister, path ? path : find_library(lister->arena, name));
}

/* Of `#!/usr/bin/env python3`, both words are programs. */
static void add_interpreter(struct lister *lister, const char *script)
{
	char start[256] = { 0 }, *rest = start + 2;

	if (!read_start(script, start, sizeof start - 1) || !text_starts_with(start, "#!"))
		return;
	*strchrnul(start, '\n') = '\0';
	for (const char *word; (word = text_next_item(&rest, " \t"));)
		add_path(lister,
			 binary_named(lister->arena, arena_copy_string(lister->arena, word)));
}

static void add_what_it_needs(struct lister *lister, const char *path)
{
	struct elf_file *file = elf_file_open(path, ELF_COPIED);
	const char *chosen = getenv("LD_LIBRARY_PATH");
	char real_path[PATH_MAX];

	if (file && realpath(path, real_path)) {
		lister->origin = arena_copy_text(lister->arena, real_path,
						 (size_t)(strrchr(real_path, '/') - real_path));
		lister->own_folders = "";
		elf_symbols_for_each_library(file, DT_RPATH, add_folders, lister);
		add_folders(lister, chosen ? chosen : "");
		elf_symbols_for_each_library(file, DT_RUNPATH, add_folders, lister);
		elf_symbols_for_each_library(file, DT_NEEDED, add_library, lister);
	} else {
		add_interpreter(lister, path);
	}
	elf_file_close(file);
}

/* map_files leads to the very file, even in a container or once it is deleted. */
static void add_process(struct lister *lister, pid_t pid)
{
	struct mapping_list mappings = tasks_list_mappings(pid);

	array_for_each (file, &mappings.all) {
		if (!file->executable || !file->node.inode)
			continue;

		const char *exact =
			arena_format(lister->arena, "/proc/%d/map_files/%" PRIx64 "-%" PRIx64, pid,
				     file->start, file->start + file->size);
		struct stat mapped, named;
		bool is_as_named = stat(exact, &mapped) != 0 ||
				   (stat(file->path, &named) == 0 &&
				    named.st_ino == mapped.st_ino && named.st_dev == mapped.st_dev);

		add_path(lister,
			 is_as_named ? arena_copy_string(lister->arena, file->path) : exact);
	}
	mapping_list_free(&mappings);
}

void target_binaries_list(struct arena *arena, const struct target *target, char *const *command,
			  struct text_list *paths)
{
	struct lister lister = { arena, .paths = paths };
	struct id_list pids = { 0 };
	bool names_tasks = target && target_names_tasks(target);

	for (size_t i = 0; !names_tasks && command && i < MOST_WORDS && command[i]; i++)
		add_path(&lister, i || strchr(*command, '/')
					  ? binary_named(arena, command[i])
					  : find_among(arena, getenv("PATH"), *command, X_OK));
	for (size_t i = 0; i < paths->count; i++)
		add_what_it_needs(&lister, paths->items[i]);
	if (target && (target->user || target_takes_all_tasks(target, command && *command))) {
		tasks_list_processes(&pids);
	} else if (names_tasks) {
		array_for_each (pid, &target->pids)
			array_push(&pids, *pid);
		if (target->with_descendants)
			tasks_add_descendants(&pids);
		array_for_each (tid, &target->tids)
			array_push(&pids, *tid);
	}
	array_for_each (pid, &pids)
		add_process(&lister, *pid);
	array_free(&pids);
	map_free(&lister.seen);
}
