#include "binary/files/buildid_cache.h"

#include "binary/archive/cache_filler.h"
#include "binary/archive/cache_index.h"
#include "cli/terminal.h"
#include "commands/common/reading.h"

#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <unistd.h>

struct cache_job {
	struct text_list added, removed, purged, updated; /* each item is a list of files */
	bool lists, purges_all, verbose;
	uint64_t namespace_pid;
	struct reading reading;
	char *root;
	struct arena texts;
};

#define AT(member) offsetof(struct cache_job, member)

static const struct option_spec cache_options[] = {
	{ 'a', "add", VALUE_REQUIRED, "FILES", option_add_text, AT(added), "keep a copy of each" },
	{ 'u', "update", VALUE_REQUIRED, "FILES", option_add_text, AT(updated),
	  "the same, in place of what is there for its build" },
	{ 'r', "remove", VALUE_REQUIRED, "FILES", option_add_text, AT(removed),
	  "remove the build that each is now" },
	{ 'p', "purge", VALUE_REQUIRED, "FILES", option_add_text, AT(purged),
	  "remove all builds that had those paths" },
	{ 'P', "purge-all", VALUE_NONE, NULL, option_set_flag, AT(purges_all),
	  "remove all builds" },
	{ 'l', "list", VALUE_NONE, NULL, option_set_flag, AT(lists), "list them" },
	{ 'M', "missing", VALUE_REQUIRED, "FILE", option_set_text, AT(reading.input),
	  "list those of a recording that are not there" },
	{ 0, "target-ns", VALUE_REQUIRED, "PID", option_set_count, AT(namespace_pid),
	  "take the paths as that process sees them" },
	{ 'f', "force", VALUE_NONE, NULL, option_set_flag, AT(reading.force),
	  "read a recording that another user owns" },
	{ 'v', "verbose", VALUE_NONE, NULL, option_set_flag, AT(verbose), "say what is done" },
	LACKING('k', "kcore",
		"plumb archive takes the kernel's symbols, and --vmlinux gives its code."),
	LACKING(0, "debuginfod", "Commands that read a recording ask $DEBUGINFOD_URLS themselves."),
	{ 0 },
};

static const char *absolute(struct cache_job *job, const char *path)
{
	char resolved[PATH_MAX];

	return !job->namespace_pid && realpath(path, resolved)
		       ? arena_copy_string(&job->texts, resolved)
		       : path;
}

static struct elf_file *open_build(struct cache_job *job, const char *path, struct error *error)
{
	const char *source = job->namespace_pid
				     ? arena_format(&job->texts, "/proc/%" PRIu64 "/root/%s",
						    job->namespace_pid, path)
				     : path;
	struct elf_file *file = elf_file_open(source, ELF_MAPPED);

	if (file && file->build_id.size)
		return file;
	error_set(error, "%s: %s", path,
		  file			 ? "it has no build id"
		  : access(source, R_OK) ? strerror(errno)
					 : "it is no ELF file");
	elf_file_close(file);
	return NULL;
}

/* With neither an id nor a name, all are removed. */
static bool remove_builds(struct cache_job *job, const struct build_id *id, const char *name,
			  size_t *count, struct error *error)
{
	struct cache_index index = cache_index_read(job->root);
	bool is_sound = true;

	array_for_each (build, &index.builds) {
		if (!is_sound || (id && !build_id_equals(id, &build->id)) ||
		    (name && !text_equals(name, build->name)))
			continue;
		is_sound = cache_index_remove(&index, build, error);
		*count += is_sound;
		if (is_sound && job->verbose)
			notify(&terminal_notices, "removed %s", build_id_text(&build->id).hex);
	}
	cache_index_free(&index);
	return is_sound;
}

static bool add(struct cache_job *job, const char *path, struct error *error)
{
	struct elf_file *file = open_build(job, path, error);

	if (!file)
		return false;

	struct cache_filler *filler = cache_filler_new(job->root);

	cache_filler_add_file(filler, file, path);

	bool is_added = cache_filler_finish(filler, error);

	if (is_added && job->verbose)
		notify(&terminal_notices, "added %s %s", build_id_text(&file->build_id).hex, path);
	elf_file_close(file);
	return is_added;
}

static bool remove_current(struct cache_job *job, const char *path, size_t *count,
			   struct error *error)
{
	struct elf_file *file = open_build(job, path, error);
	bool is_removed = file && remove_builds(job, &file->build_id, NULL, count, error);

	elf_file_close(file);
	return is_removed;
}

static bool remove_file(struct cache_job *job, const char *path, struct error *error)
{
	size_t count = 0;

	return remove_current(job, path, &count, error) &&
	       (count || fail(error, "%s is not in the cache", path));
}

static bool purge(struct cache_job *job, const char *path, struct error *error)
{
	size_t count = 0;

	return remove_builds(job, NULL, path + (*path == '/'), &count, error) &&
	       (count || fail(error, "%s is not in the cache", path));
}

static bool update(struct cache_job *job, const char *path, struct error *error)
{
	if (text_starts_with(path, absolute(job, job->root)))
		return fail(error, "%s is the cache's own copy", path);
	return remove_current(job, path, &(size_t){ 0 }, error) && add(job, path, error);
}

static bool for_each_file(struct cache_job *job, const struct text_list *lists,
			  bool (*act)(struct cache_job *, const char *, struct error *),
			  struct error *error)
{
	array_for_each (list, lists) {
		char *rest = arena_copy_string(&job->texts, *list);

		for (const char *path; (path = text_next_item(&rest, ","));)
			if (!act(job, absolute(job, path), error))
				return false;
	}
	return true;
}

static void list_builds(struct cache_job *job)
{
	struct cache_index index = cache_index_read(job->root);

	array_for_each (build, &index.builds)
		printf("%s %s%s\n", build_id_text(&build->id).hex, *build->name == '[' ? "" : "/",
		       text_printable(&job->texts, build->name));
	cache_index_free(&index);
}

static bool list_missing(struct cache_job *job, struct error *error)
{
	if (!reading_begin(&job->reading, error))
		return false;

	bool *is_hit = session_find_binaries(job->reading.session, false, error);

	if (!is_hit)
		return false;
	array_for_each (binary, &job->reading.session->catalog->binaries) {
		const struct build_id *id = &(*binary)->origin.build_id;
		char *folder = buildid_cache_path(job->root, id, "");

		if (folder && is_hit[(*binary)->id] && access(folder, F_OK) != 0)
			printf("%s %s\n", build_id_text(id).hex, (*binary)->long_name);
		free(folder);
	}
	free(is_hit);
	return true;
}

static bool run(struct cache_job *job, struct error *error)
{
	if (!job->root)
		return fail(
			error,
			"there is no cache, as $HOME is not set\n  Name one with plumb --buildid-dir DIR.");
	if (!job->added.count && !job->removed.count && !job->purged.count && !job->updated.count &&
	    !job->purges_all && !job->lists && !job->reading.input)
		return fail(
			error,
			"buildid-cache has been given nothing to do\n  See: plumb buildid-cache --help");
	if (job->lists)
		list_builds(job);
	return for_each_file(job, &job->added, add, error) &&
	       for_each_file(job, &job->removed, remove_file, error) &&
	       for_each_file(job, &job->purged, purge, error) &&
	       (!job->purges_all || remove_builds(job, NULL, NULL, &(size_t){ 0 }, error)) &&
	       (!job->reading.input || list_missing(job, error)) &&
	       for_each_file(job, &job->updated, update, error);
}

int command_buildid_cache(int argc, char **argv, const struct global_options *global)
{
	struct cache_job job = { .reading = reading_defaults(global),
				 .root = buildid_cache_root(global->buildid_dir) };
	const struct command_line command = {
		.global = global,
		.usage = "plumb buildid-cache OPTIONS",
		.summary =
			"Changes the cache in ~/.debug, which keeps binaries as they were when recorded.",
		.groups = &(struct option_group){ cache_options, &job },
		.group_count = 1,
	};
	struct error error;
	int status;

	job.reading.tells_losses = false;
	if (options_parse(&command, argc, argv, &status) >= 0)
		status = reading_end(&job.reading, run(&job, &error) ? NULL : &error);
	array_free(&job.added);
	array_free(&job.removed);
	array_free(&job.purged);
	array_free(&job.updated);
	arena_free(&job.texts);
	free(job.root);
	return status;
}
