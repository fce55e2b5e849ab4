#include "agent/interval_profile.h"

#include "base/text.h"

/* The kernel's word holds for a process that has ended. Where it has none, or only names the root
 * of a hierarchy that systemd does not use, /proc may know more. */
static const struct cgroup_labels *cgroup_of(struct interval_profile *profile,
					     const struct sample *sample)
{
	uint64_t id = sample_extras(sample, sample->event).cgroup;
	const char *path = machine_cgroup(profile->session->machine, id);
	bool is_told = path && !text_equals(path, "/");
	uint32_t index = map_number(&profile->cgroup_by_key, is_told ? id : (uint64_t)sample->pid,
				    is_told, profile->cgroups.count);

	if (index >= profile->cgroups.count)
		array_push(&profile->cgroups,
			   cgroup_labels_of(
				   is_told ? path : cgroup_of_process(sample->pid, &profile->texts),
				   profile->pod_logs, &profile->texts));
	return &profile->cgroups.items[index];
}

/* The user's own come first, and so prevail. */
static void add_label(struct interval_profile *profile, const char *key, const char *text)
{
	array_for_each (label, &profile->labels)
		if (text_equals(label->key, key))
			return;
	if (text && *text)
		array_push(&profile->labels, (struct pprof_label){ key, .text = text });
}

static void choose_labels(struct interval_profile *profile, const struct resolved_sample *resolved)
{
	const struct cgroup_labels *cgroup = cgroup_of(profile, &resolved->sample);
	const struct thread *thread = resolved->thread;
	const char *process =
		machine_thread(profile->session->machine, thread->pid, thread->pid)->comm;

	profile->labels.count = 0;
	for (size_t i = 0; i < profile->own_labels->count; i += 2)
		add_label(profile, profile->own_labels->items[i],
			  profile->own_labels->items[i + 1]);
	add_label(profile, "host", profile->session->recording->hostname);
	add_label(profile, "service_name",
		  cgroup->unit && text_ends_with(cgroup->unit, ".service") ? cgroup->unit
									   : process);
	add_label(profile, "process", process);
	add_label(profile, "thread", thread->comm);
	add_label(profile, "unit", cgroup->unit);
	add_label(profile, "container", cgroup->container);
	add_label(profile, "pod_uid", cgroup->pod_uid);
	add_label(profile, "pod", cgroup->pod);
	add_label(profile, "namespace", cgroup->pod_namespace);
	array_push(&profile->labels, (struct pprof_label){ "pid", .number = thread->pid });
}

/* A language's lines and inlined functions need no DWARF, so they are always there. */
static void name_all(struct locations *locations, struct stack stack)
{
	const struct name_detail chosen = locations->detail, full = { true, true };

	for (size_t i = 0; i < stack.count; i++) {
		locations->detail = locations->all.items[stack.locations[i]].kind == FRAME_LANGUAGE
					    ? full
					    : chosen;
		locations_names(locations, stack.locations[i]);
	}
	locations->detail = chosen;
}

void interval_profile_add(struct interval_profile *profile, const struct resolved_sample *resolved)
{
	struct stack stack = session_stack(profile->session, resolved);

	if (!profile->builder) {
		profile->builder = pprof_builder_new(profile->session->locations, profile->unnamed);
		pprof_builder_add_type(profile->builder, "samples", "count");
		pprof_builder_add_type(profile->builder, "cpu", "nanoseconds");
	}
	stack = stack.count ? stack : (struct stack){ &resolved->location, 1 };
	name_all(profile->session->locations, stack);
	choose_labels(profile, resolved);

	int64_t *values = pprof_builder_sample(profile->builder, stack, profile->labels.items,
					       profile->labels.count);

	values[0] += (int64_t)sample_stride(&resolved->sample);
	values[1] += (int64_t)resolved->sample.period;
	profile->samples += sample_stride(&resolved->sample);
}

uint64_t interval_profile_finish(struct interval_profile *profile, uint64_t start,
				 uint64_t duration, struct buffer *out)
{
	uint64_t samples = profile->samples;

	if (profile->builder)
		pprof_builder_finish(profile->builder, start, duration, out);
	arena_free(&profile->texts);
	map_free(&profile->cgroup_by_key);
	array_free(&profile->cgroups);
	array_free(&profile->labels);
	*profile = (struct interval_profile){ profile->session, profile->own_labels,
					      profile->pod_logs, .unnamed = profile->unnamed };
	return samples;
}
