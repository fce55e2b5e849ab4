#include "capture/event_open.h"

#include "base/file.h"

#include <errno.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>

long kernel_setting(const char *name, long fallback)
{
	char path[128];

	snprintf(path, sizeof path, "/proc/sys/kernel/%s", name);
	return file_read_number(path, fallback);
}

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

static bool is_forbidden(int cause)
{
	return cause == EACCES || cause == EPERM;
}

static bool is_missing(int cause)
{
	return cause == ENOENT || cause == ENODEV || cause == ENXIO || cause == EOPNOTSUPP;
}

static void explain_prohibition(const struct event *event, int cause, struct error *error)
{
	long paranoid = kernel_setting("perf_event_paranoid", 0);
	uint64_t privileged = PERF_SAMPLE_BRANCH_KERNEL | PERF_SAMPLE_BRANCH_HV;
	long needed = event->attr.exclude_kernel && !(event->attr.branch_sample_type & privileged)
			      ? 2
			      : 1;

	if (paranoid > needed && cause == EACCES)
		error_set(error,
			  "cannot record '%s'%s: kernel.perf_event_paranoid is %ld\n"
			  "  Run as root, or: sudo sysctl kernel.perf_event_paranoid=%ld",
			  event->name, needed == 1 ? " in the kernel" : "", paranoid, needed);
	else
		error_set(
			error,
			"cannot record '%s': %s, although kernel.perf_event_paranoid (%ld) is not the cause\n"
			"  A seccomp filter or security module forbids perf_event_open.\n"
			"  In a container, start it with --cap-add PERFMON.",
			event->name, strerror(cause), paranoid);
}

static bool has_branches(const struct event *event)
{
	return event->attr.sample_type & PERF_SAMPLE_BRANCH_STACK;
}

static void explain_lack_of_branches(const struct event *event, struct error *error)
{
	const char *cause = event->attr.type == PERF_TYPE_SOFTWARE
				    ? "only hardware events, such as cycles, have them"
				    : "this machine's hardware does not keep them";

	if (event_has_call_branches(event))
		error_set(
			error,
			"cannot record LBR call stacks with '%s': %s\n"
			"  They need an Intel CPU, Haswell or later, and seldom work in a virtual machine. Use -g.",
			event->name, cause);
	else
		error_set(
			error,
			"cannot record branches with '%s': %s\n"
			"  They need a CPU with LBR, BRBE or BHRB that supports the filter, and seldom work\n"
			"  in a virtual machine. Record without -b and -j.",
			event->name, cause);
}

void event_explain_refusal(const struct event *event, int cause, struct error *error)
{
	if (is_forbidden(cause))
		explain_prohibition(event, cause, error);
	else if (has_branches(event) && (is_missing(cause) || cause == EINVAL))
		explain_lack_of_branches(event, error);
	else if (is_missing(cause))
		error_set(error,
			  "cannot record '%s': this machine does not support sampling it\n"
			  "  Virtual machines often have no hardware counters. Use -e cpu-clock.",
			  event->name);
	else if (cause == EOVERFLOW)
		error_set(
			error,
			"cannot record chains of %u frames: kernel.perf_event_max_stack is %ld\n"
			"  Use -g, which has no such limit, or: sudo sysctl kernel.perf_event_max_stack=%u",
			event->attr.sample_max_stack, kernel_setting("perf_event_max_stack", 0),
			event->attr.sample_max_stack);
	else if (cause == EMFILE)
		error_set(
			error,
			"cannot record '%s': too many open files, as each event needs one for each CPU\n"
			"  Raise the limit with ulimit -n.",
			event->name);
	else if (cause == ENOSYS)
		error_set(
			error,
			"cannot record: this kernel lacks perf_event_open, or a sandbox hides it\n"
			"  It needs a kernel built with CONFIG_PERF_EVENTS.");
	else
		error_set(error, "cannot record '%s': perf_event_open says: %s", event->name,
			  strerror(cause));
}

/* Changes the event to the next best thing. Fails if there is none. */
static bool settle_for_less(struct event_list *list, struct event *event, int cause,
			    const struct notices *notices)
{
	struct recording *recording = list->recording;
	struct perf_event_attr *attr = &event->attr;
	const char *modifiers = strchrnul(event->name, ':');

	if (is_forbidden(cause) && !attr->exclude_kernel &&
	    !list->terms.items[event->index].names_privilege) {
		attr->exclude_kernel = attr->exclude_hv = attr->exclude_callchain_kernel = 1;
		event->name = arena_format(&recording->arena, "%s%s", event->name,
					   *modifiers ? "u" : ":u");
		return true;
	}
	/* Recent kernels refuse the event, where older ones left the kernel's frames out. */
	if (is_forbidden(cause) && attr->exclude_kernel && !attr->exclude_callchain_kernel) {
		attr->exclude_callchain_kernel = 1;
		return true;
	}
	if (is_missing(cause) && !has_branches(event) && attr->type == PERF_TYPE_HARDWARE &&
	    attr->config == PERF_COUNT_HW_CPU_CYCLES) {
		notify(notices,
		       "this machine cannot sample cycles, so cpu-clock is recorded instead");
		attr->type = PERF_TYPE_SOFTWARE;
		attr->config = PERF_COUNT_SW_CPU_CLOCK;
		event->name = arena_format(&recording->arena, "cpu-clock%s", modifiers);
		return true;
	}
	if (cause == EINVAL && (attr->read_format & PERF_FORMAT_LOST)) { /* before Linux 6.0 */
		attr->read_format &= ~(uint64_t)PERF_FORMAT_LOST;
		return true;
	}
	if (cause == EINVAL && (attr->branch_sample_type & PERF_SAMPLE_BRANCH_HW_INDEX)) {
		attr->branch_sample_type &= ~(uint64_t)PERF_SAMPLE_BRANCH_HW_INDEX; /* before 5.7 */
		return true;
	}
	return false;
}

int event_open_at(const struct event_list *list, const struct event *event,
		  struct event_place place, struct error *error)
{
	int fd = open_at(&event->attr, place);
	int cause = errno;

	(void)list;
	if (fd < 0)
		event_explain_refusal(event, cause, error);
	errno = cause;
	return fd;
}

int event_open_nearest(struct event_list *list, struct event *event, struct event_place place,
		       const struct notices *notices, struct error *error)
{
	for (;;) {
		int fd = event_open_at(list, event, place, error);
		int cause = errno;

		if (fd >= 0 || !settle_for_less(list, event, cause, notices)) {
			errno = cause;
			return fd;
		}
	}
}
