/* The samples of one interval, with their names and labels. Names are looked up at once, as a
 * binary may be gone by the end. */
#pragma once

#include "agent/cgroup_labels.h"
#include "session/session.h"
#include "views/export/pprof_builder.h"

/* Set the first four, and leave the rest as zeroes. */
struct interval_profile {
	struct session *session;
	const struct text_list *own_labels; /* names and values, in turn */
	const char *pod_logs;
	enum pprof_unnamed unnamed;

	struct pprof_builder *builder; /* NULL until the first sample */
	uint64_t samples;
	struct arena texts;
	struct map cgroup_by_key;
	ARRAY(struct cgroup_labels) cgroups;
	ARRAY(struct pprof_label) labels;
};

void interval_profile_add(struct interval_profile *profile, const struct resolved_sample *resolved);

/* Appends it in pprof's format, unless it is empty, and starts afresh. Returns its samples' number.
 */
uint64_t interval_profile_finish(struct interval_profile *profile, uint64_t start,
				 uint64_t duration, struct buffer *out);
