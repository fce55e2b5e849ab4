#include "agent/cgroup_labels.h"

#include "base/file.h"
#include "base/process_memory.h"
#include "base/text.h"

#include <dirent.h>

enum { CONTAINER_ID_LENGTH = 64, POD_UID_LENGTH = 36, STATIC_POD_UID_LENGTH = 32 };

#define HEX "0123456789abcdef"

/* As in docker-ID.scope, cri-containerd-ID.scope, or ID alone. */
static const char *container_in(const char *name, struct arena *arena)
{
	const char *dash = strrchr(name, '-'), *id = dash ? dash + 1 : name;

	return strspn(id, HEX) == CONTAINER_ID_LENGTH && !strstr(name, "conmon")
		       ? arena_copy_text(arena, id, CONTAINER_ID_LENGTH)
		       : NULL;
}

/* As in podUID, or kubepods-burstable-podUID.slice with _ for each dash. */
static const char *pod_uid_in(const char *name, struct arena *arena)
{
	const char *inner = strstr(name, "-pod");
	const char *uid = inner				  ? inner + strlen("-pod")
			  : text_starts_with(name, "pod") ? name + strlen("pod")
							  : "";
	size_t length = strspn(uid, HEX "-_");

	if (length != POD_UID_LENGTH && length != STATIC_POD_UID_LENGTH)
		return NULL;

	char *copy = arena_copy_text(arena, uid, length);

	for (char *at = copy; (at = strchr(at, '_'));)
		*at = '-';
	return copy;
}

static void name_pod(struct cgroup_labels *labels, const char *pod_logs, struct arena *arena)
{
	DIR *listing = opendir(pod_logs);

	for (const struct dirent *entry; listing && !labels->pod && (entry = readdir(listing));) {
		const char *uid = strrchr(entry->d_name, '_');

		if (!uid || uid == strchr(entry->d_name, '_') ||
		    !text_equals(uid + 1, labels->pod_uid))
			continue;

		char *rest = arena_copy_string(arena, text_printable(arena, entry->d_name));

		labels->pod_namespace = strsep(&rest, "_");
		labels->pod = strsep(&rest, "_");
	}
	if (listing)
		closedir(listing);
}

/* A container may have a systemd of its own, so the outermost container and the innermost unit
 * count. */
struct cgroup_labels cgroup_labels_of(const char *path, const char *pod_logs, struct arena *arena)
{
	struct cgroup_labels labels = { 0 };
	char *rest = arena_copy_string(arena, path);

	for (const char *name; (name = text_next_item(&rest, "/"));) {
		const char *container = container_in(name, arena);

		labels.container = labels.container ? labels.container : container;
		labels.pod_uid = labels.pod_uid ? labels.pod_uid : pod_uid_in(name, arena);
		if (!container &&
		    (text_ends_with(name, ".service") || text_ends_with(name, ".scope")))
			labels.unit = name;
	}
	if (labels.pod_uid)
		name_pod(&labels, pod_logs, arena);
	return labels;
}

/* Each line is NUMBER:CONTROLLERS:PATH. With several hierarchies, the longest path says the most.
 */
const char *cgroup_of_process(int pid, struct arena *arena)
{
	struct buffer text = { 0 };
	const char *longest = "";
	char *rest =
		process_exists(pid) && file_read(arena_format(arena, "/proc/%d/cgroup", pid), &text)
			? (char *)text.items
			: NULL;

	for (const char *line; (line = text_next_item(&rest, "\n"));) {
		const char *path = strchr(line, '/');

		longest = path && strlen(path) > strlen(longest) ? path : longest;
	}
	longest = text_printable(arena, arena_copy_string(arena, longest));
	array_free(&text);
	return longest;
}
