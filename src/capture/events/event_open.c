#include "capture/events/event_open.h"

#include "base/file.h"
#include "base/text.h"
#include "capture/events/event_draft.h"
#include "capture/events/event_refusal.h"

#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

static int open_at(const struct perf_event_attr *attr, struct event_place place)
{
	/* The kernel may write to it. */
	struct perf_event_attr copy = *attr;
	bool in_cgroup = place.cgroup_fd >= 0;

	return (int)syscall(SYS_perf_event_open, &copy, in_cgroup ? place.cgroup_fd : place.tid,
			    place.cpu, place.leader_fd,
			    PERF_FLAG_FD_CLOEXEC | (in_cgroup ? PERF_FLAG_PID_CGROUP : 0));
}

int event_open(const struct perf_event_attr *attr, pid_t pid, int cpu)
{
	return open_at(attr, (struct event_place){ pid, cpu, -1, -1 });
}

uint64_t event_id_of(int fd)
{
	uint64_t id = 0;

	ioctl(fd, PERF_EVENT_IOC_ID, &id);
	return id;
}

int event_open_in_group(const struct perf_event_attr *attr, pid_t pid, int cpu, int leader_fd)
{
	return open_at(attr, (struct event_place){ pid, cpu, leader_fd, -1 });
}

void event_explain_refusal(const struct event *event, int cause, struct error *error)
{
	refusal_explain(
		&(struct refusal){
			"record", event, &(struct event_terms){ 0 }, { 0, -1, -1, -1 }, cause },
		error);
}

/* Any other tracepoint, limited to user space, would count nothing and not say so. */
static bool happens_in_user_space(const struct event_terms *terms)
{
	return terms->kind != EVENT_TRACEPOINT || text_starts_with(terms->tracepoint, "syscalls:");
}

/* The ":u" of "cycles:u", or "". */
static const char *modifiers_of(const char *name)
{
	const char *slash = strrchr(name, '/'), *colon = strrchr(name, ':');
	const char *last = slash && (!colon || slash > colon) ? slash : colon;

	return last && event_modifiers_are_valid(last + 1) ? last : "";
}

/* A kernel calls a bit that it does not know invalid, whatever the event. So one that it must
 * otherwise take tells that from an event that is too precise. */
static bool drop_what_kernel_lacks(struct perf_event_attr *attr)
{
	struct perf_event_attr counts_losses =
		event_modest(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_DUMMY);
	struct perf_event_attr has_index = counts_losses, has_parts = counts_losses;

	counts_losses.read_format = PERF_FORMAT_LOST; /* since Linux 6.0 */
	has_index.sample_type |= PERF_SAMPLE_BRANCH_STACK; /* since 5.7 */
	has_index.branch_sample_type =
		PERF_SAMPLE_BRANCH_ANY | PERF_SAMPLE_BRANCH_USER | PERF_SAMPLE_BRANCH_HW_INDEX;
	has_parts.sample_type |= PERF_SAMPLE_WEIGHT_STRUCT; /* since 5.12 */
	if ((attr->sample_type & PERF_SAMPLE_WEIGHT_STRUCT) &&
	    event_refusal_of(has_parts, 0, -1) == EINVAL)
		attr->sample_type ^= PERF_SAMPLE_WEIGHT_STRUCT | PERF_SAMPLE_WEIGHT;
	else if ((attr->read_format & PERF_FORMAT_LOST) &&
		 event_refusal_of(counts_losses, 0, -1) == EINVAL)
		attr->read_format &= ~(uint64_t)PERF_FORMAT_LOST;
	else if ((attr->branch_sample_type & PERF_SAMPLE_BRANCH_HW_INDEX) &&
		 event_refusal_of(has_index, 0, -1) == EINVAL)
		attr->branch_sample_type &= ~(uint64_t)PERF_SAMPLE_BRANCH_HW_INDEX;
	else
		return false;
	return true;
}

/* Changes the event to the next best thing. Fails if there is none. */
static bool settle_for_less(struct event_list *list, struct event *event, int cause,
			    const struct notices *notices)
{
	struct recording *recording = list->recording;
	struct perf_event_attr *attr = &event->attr;
	const struct event_terms *terms = &list->terms.items[event->index];
	const char *modifiers = modifiers_of(event->name);

	if (refusal_forbids(cause) && !attr->exclude_kernel && !terms->names_privilege &&
	    happens_in_user_space(terms)) {
		attr->exclude_kernel = attr->exclude_hv = attr->exclude_callchain_kernel = 1;
		event->name = arena_format(&recording->arena, "%s%s", event->name,
					   *modifiers ? "u" : ":u");
		return true;
	}
	/* Recent kernels refuse the event, where older ones left the kernel's frames out. */
	if (refusal_forbids(cause) && attr->exclude_kernel && !attr->exclude_callchain_kernel) {
		attr->exclude_callchain_kernel = 1;
		return true;
	}
	if (cause == EINVAL && drop_what_kernel_lacks(attr))
		return true;
	if (terms->takes_any_precision && attr->precise_ip &&
	    (cause == EINVAL || refusal_means_missing(cause))) {
		attr->precise_ip--;
		return true;
	}
	if (refusal_means_missing(cause) && attr->sample_period &&
	    !(attr->sample_type & PERF_SAMPLE_BRANCH_STACK) && attr->type == PERF_TYPE_HARDWARE &&
	    (uint32_t)attr->config == PERF_COUNT_HW_CPU_CYCLES) {
		notify(notices,
		       "this machine cannot sample cycles, so cpu-clock is recorded instead");
		attr->type = PERF_TYPE_SOFTWARE;
		attr->config = PERF_COUNT_SW_CPU_CLOCK;
		event->name = arena_format(&recording->arena, "cpu-clock%s%s",
					   *modifiers && modifiers[1] ? ":" : "",
					   *modifiers ? modifiers + 1 : "");
		return true;
	}
	return false;
}

/* Leaving guests out is only a default, which many PMUs cannot follow. */
static int open_with_guests_if_need_be(const struct perf_event_attr *attr,
				       const struct event_terms *terms, struct event_place place)
{
	struct perf_event_attr with_guests = *attr;
	int fd = open_at(attr, place);

	if (fd >= 0 || !attr->exclude_guest || terms->names_side ||
	    (errno != EINVAL && errno != EOPNOTSUPP))
		return fd;
	with_guests.exclude_guest = 0;
	return open_at(&with_guests, place);
}

static int open_filtered(const struct event_list *list, const struct event *event,
			 struct event_place place, bool *filter_is_bad, struct error *error)
{
	const struct event_terms *terms = &list->terms.items[event->index];
	int fd = open_with_guests_if_need_be(&event->attr, terms, place);

	*filter_is_bad = fd >= 0 && terms->filter &&
			 ioctl(fd, PERF_EVENT_IOC_SET_FILTER, terms->filter) != 0;
	if (fd >= 0 && !*filter_is_bad)
		return fd;

	const struct refusal refusal = { list->verb, event, terms, place, errno };

	file_close(fd);
	(*filter_is_bad ? refusal_explain_filter : refusal_explain)(&refusal, error);
	errno = refusal.cause;
	return -1;
}

int event_open_at(const struct event_list *list, const struct event *event,
		  struct event_place place, struct error *error)
{
	bool filter_is_bad;

	return open_filtered(list, event, place, &filter_is_bad, error);
}

int event_open_nearest(struct event_list *list, struct event *event, struct event_place place,
		       const struct notices *notices, struct error *error)
{
	struct error prohibition = { 0 };

	for (;;) {
		bool filter_is_bad;
		int fd = open_filtered(list, event, place, &filter_is_bad, error);
		int cause = errno;

		if (fd < 0 && refusal_forbids(cause))
			prohibition = *error;
		if (fd < 0 && !filter_is_bad && settle_for_less(list, event, cause, notices))
			continue;
		/* Some PMUs cannot leave the kernel out, so the first refusal is the one to act on.
		 */
		if (fd < 0 && cause == EINVAL && !filter_is_bad && *prohibition.message &&
		    event->attr.type >= PERF_TYPE_MAX) {
			*error = prohibition;
			cause = EACCES;
		}
		errno = cause;
		return fd;
	}
}

struct perf_event_attr event_modest(uint32_t type, uint64_t config)
{
	return (struct perf_event_attr){ .size = sizeof(struct perf_event_attr),
					 .type = type,
					 .config = config,
					 .sample_period = 1000000,
					 .sample_type = PERF_SAMPLE_IP,
					 .disabled = 1,
					 .exclude_kernel = 1,
					 .exclude_hv = 1 };
}

int event_refusal_of(struct perf_event_attr attr, pid_t pid, int cpu)
{
	int fd = event_open(&attr, pid, cpu);

	file_close(fd);
	return fd < 0 ? errno : 0;
}

int event_refusal_to_count(uint32_t type, uint64_t config)
{
	struct perf_event_attr attr = event_modest(type, config);

	attr.sample_period = attr.sample_type = 0;

	int cause = event_refusal_of(attr, 0, -1);

	/* Some PMUs cannot leave the kernel out. */
	attr.exclude_kernel = attr.exclude_hv = 0;
	return cause && event_refusal_of(attr, 0, -1) ? cause : 0;
}

int event_open_against_swapping(const struct event_list *list, pid_t tid)
{
	struct perf_event_attr attr = event_modest(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_DUMMY),
			       inherited = attr;
	bool has_probes = false;

	array_for_each (terms, &list->terms)
		has_probes |= terms->kind == EVENT_PROBE;
	if (!has_probes || tid < 0)
		return -1;
	inherited.inherit = 1;
	inherited.sample_type |= PERF_SAMPLE_READ | PERF_SAMPLE_TID;

	int fd = event_open(&inherited, tid, -1);

	return fd >= 0 ? fd : event_open(&attr, tid, -1);
}
