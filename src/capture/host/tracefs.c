#include "capture/host/tracefs.h"

#include "base/file.h"
#include "base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/magic.h>
#include <mntent.h>
#include <stdio.h>
#include <sys/mount.h>
#include <sys/vfs.h>
#include <unistd.h>

#define USUAL_ROOT "/sys/kernel/tracing"

/* Before Linux 4.1 it is a folder of debugfs, where later kernels mount it on demand. */
static bool find_mounted(char root[PATH_MAX])
{
	struct statfs status;

	snprintf(root, PATH_MAX, USUAL_ROOT);
	if (statfs(root, &status) == 0 && status.f_type == TRACEFS_MAGIC)
		return true;

	FILE *mounts = setmntent("/proc/self/mounts", "re");
	bool found = false;

	for (const struct mntent *entry; mounts && !found && (entry = getmntent(mounts));) {
		bool is_debugfs = text_equals(entry->mnt_type, "debugfs");

		snprintf(root, PATH_MAX, "%s%s", entry->mnt_dir, is_debugfs ? "/tracing" : "");
		found = is_debugfs ? access(root, F_OK) == 0
				   : text_equals(entry->mnt_type, "tracefs");
	}
	if (mounts)
		endmntent(mounts);
	return found;
}

static bool mount_it(char root[PATH_MAX], struct error *error)
{
	snprintf(root, PATH_MAX, USUAL_ROOT);
	if (mount("tracefs", root, "tracefs", MS_NOSUID | MS_NODEV | MS_NOEXEC, NULL) == 0)
		return true;
	if (errno == ENOENT || errno == ENODEV)
		return fail(error,
			    "there are no tracepoints: this kernel has no tracefs\n"
			    "  It needs CONFIG_FTRACE. Before Linux 4.1: sudo mount -t debugfs "
			    "nodev /sys/kernel/debug");
	return fail(
		error,
		"tracepoints need tracefs, which is not mounted, and plumb cannot mount it: %s\n"
		"  Run as root, or: sudo mount -t tracefs nodev " USUAL_ROOT,
		strerror(errno));
}

static bool explain_unreadable(const char *root, struct error *error)
{
	if (errno != EACCES && errno != EPERM)
		return fail(error, "cannot read the tracepoints in %s: %s", root, strerror(errno));
	return fail(error,
		    "cannot read the tracepoints in %s: %s\n"
		    "  Run as root, or: sudo mount -o remount,mode=750,gid=$(id -g) %s",
		    root, strerror(errno), root);
}

const char *tracefs_root(struct error *error)
{
	static char root[PATH_MAX];

	if (!find_mounted(root) && !mount_it(root, error))
		return NULL;

	char *events = format_string("%s/events", root);
	bool is_readable = faccessat(AT_FDCWD, events, R_OK | X_OK, AT_EACCESS) == 0 ||
			   explain_unreadable(root, error);

	free(events);
	return is_readable ? root : NULL;
}

void tracefs_list(struct arena *arena, const char *root, const char *system, const char *name,
		  struct name_list *tracepoints)
{
	struct name_list systems = { 0 }, names = { 0 };

	folder_names(arena, arena_format(arena, "%s/events", root), system, &systems);
	array_for_each (each_system, &systems) {
		const char *folder = arena_format(arena, "%s/events/%s", root, *each_system);

		names.count = 0;
		folder_names(arena, folder, name, &names);
		/* Among them are control files, and events that only ftrace can use. */
		array_for_each (each, &names)
			if (access(arena_format(arena, "%s/%s/id", folder, *each), F_OK) == 0)
				array_push(tracepoints,
					   arena_format(arena, "%s:%s", *each_system, *each));
	}
	array_free(&systems);
	array_free(&names);
}

bool tracefs_read(const char *root, const char *tracepoint, const char *file,
		  struct buffer *contents)
{
	const char *colon = strchr(tracepoint, ':');
	char *path = format_string("%s/events/%.*s/%s/%s", root, (int)(colon - tracepoint),
				   tracepoint, colon + 1, file);
	bool was_read = file_read(path, contents);

	free(path);
	return was_read;
}

bool tracefs_read_id(const char *root, const char *tracepoint, uint64_t *id, struct error *error)
{
	struct buffer text = { 0 };
	bool was_read =
		tracefs_read(root, tracepoint, "id", &text) || explain_unreadable(root, error);

	if (was_read)
		*id = strtoull((char *)text.items, NULL, 10);
	array_free(&text);
	return was_read;
}

bool tracefs_has(const char *tracepoint)
{
	struct error ignored;
	const char *root = tracefs_root(&ignored);
	uint64_t id;

	return root && tracefs_read_id(root, tracepoint, &id, &ignored);
}

char *tracefs_probes_path(const char *root, bool in_kernel)
{
	return format_string("%s/%cprobe_events", root, in_kernel ? 'k' : 'u');
}

bool tracefs_is_probe(const char *root, const char *tracepoint)
{
	char *listed = format_string(":%s ", tracepoint); /* in a line "p:SYSTEM/NAME PLACE" */
	struct buffer probes = { 0 };

	*strchr(listed + 1, ':') = '/';
	for (int in_kernel = 0; in_kernel < 2; in_kernel++) {
		char *path = tracefs_probes_path(root, in_kernel);

		file_read(path, &probes);
		free(path);
	}

	bool is_listed = strstr(buffer_text(&probes), listed);

	array_free(&probes);
	free(listed);
	return is_listed;
}

bool tracefs_explain_no_probes(const char *path, bool in_kernel, struct error *error)
{
	if (errno == ENOENT)
		return fail_here(error, "this kernel has no %s\n  It needs CONFIG_%cPROBE_EVENTS.",
				 in_kernel ? "kprobes" : "uprobes", in_kernel ? 'K' : 'U');
	return fail_here(error, "cannot define a probe in %s: %s\n  Run as root.", path,
			 strerror(errno));
}

char *tracefs_probe_definition(const char *tracepoint, const struct probe_site *site)
{
	const char *colon = strchr(tracepoint, ':');

	return format_string("%c:%.*s/%s %s%s%s%s", site->on_return ? 'r' : 'p',
			     (int)(colon - tracepoint), tracepoint, colon + 1,
			     site->path ? site->path : "", site->path ? ":" : "", site->place,
			     site->arguments);
}

/* The log's last entry has the complaint, the line, and a mark under the fault. */
static const char *latest_complaint(struct buffer *log, const char *line)
{
	struct error ignored;
	const char *root = tracefs_root(&ignored), *complaint = NULL;
	char *path = format_string("%s/error_log", root ? root : "");
	char *rest = file_read(path, log) ? (char *)log->items : NULL;

	for (char *entry, *before = NULL; (entry = text_next_item(&rest, "\n")); before = entry)
		if (before && text_ends_with(entry, line) && strstr(before, "error: "))
			complaint = strstr(before, "error: ") + strlen("error: ");
	free(path);
	return complaint;
}

bool tracefs_define_probe(int fd, const char *tracepoint, const struct probe_site *site,
			  struct error *error)
{
	/* A definition cannot hold such a path, so it names a descriptor. */
	int binary = site->path && strpbrk(site->path, " \t\n\v\f\r#")
			     ? file_open_regular(site->path)
			     : -1;
	char by_descriptor[32];
	struct probe_site written = *site;
	struct buffer log = { 0 };

	snprintf(by_descriptor, sizeof by_descriptor, "/proc/self/fd/%d", binary);
	written.path = binary >= 0 ? by_descriptor : site->path;
	if (written.path && strchr(written.path, '\n'))
		return fail(error, "cannot read the binary %s: %s", site->path,
			    file_open_failure());

	char *line = tracefs_probe_definition(tracepoint, &written);
	bool is_defined = dprintf(fd, "%s\n", line) > 0;

	if (!is_defined) {
		const char *cause = strerror(errno), *complaint = latest_complaint(&log, line);

		error_set(error, "the kernel refused the probe at %s%s%s%s: %s",
			  site->path ? site->path : "", site->path ? ":" : "", site->place,
			  site->arguments, complaint ? complaint : cause);
	}
	file_close(binary);
	free(line);
	array_free(&log);
	return is_defined;
}
