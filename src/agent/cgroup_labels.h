/* What the path of a cgroup says of the processes in it. */
#pragma once

#include "base/arena.h"

/* Each is NULL if it has none. */
struct cgroup_labels {
	const char *unit; /* systemd's */
	const char *container, *pod_uid;
	const char *pod, *pod_namespace;
};

/* The texts are in the arena, and safe to print if `path` is. The names of pods come from those of
 * the folders in `pod_logs`, which kubelet calls NAMESPACE_POD_UID. */
struct cgroup_labels cgroup_labels_of(const char *path, const char *pod_logs, struct arena *arena);

/* The path of a running process's cgroup, safe to print, or "". */
const char *cgroup_of_process(int pid, struct arena *arena);
