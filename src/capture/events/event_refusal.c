#include "capture/events/event_refusal.h"

#include "base/running_kernel.h"
#include "base/text.h"
#include "capture/host/tracefs.h"

#include <linux/hw_breakpoint.h>
#include <unistd.h>

#define PRIVILEGED_BRANCHES (PERF_SAMPLE_BRANCH_KERNEL | PERF_SAMPLE_BRANCH_HV)

/* The highest kernel.perf_event_paranoid that allows it, and what makes that so. */
static long paranoia_needed(const struct refusal *refusal, const char **how)
{
	const struct perf_event_attr *attr = &refusal->event->attr;
	const struct event_terms *terms = refusal->terms;

	*how = "";
	if (terms->kind == EVENT_TRACEPOINT && (attr->sample_type & PERF_SAMPLE_RAW) &&
	    (refusal->place.tid < 0 || !text_starts_with(terms->tracepoint, "syscalls:"))) {
		*how = " with its fields";
		return -1;
	}
	if (refusal->place.tid < 0) {
		*how = " on whole CPUs";
		return 0;
	}
	if (attr->exclude_kernel && !(attr->branch_sample_type & PRIVILEGED_BRANCHES))
		return 2;
	*how = " in the kernel";
	return 1;
}

static void explain_prohibition(const struct refusal *refusal, struct error *error)
{
	const char *verb = refusal->verb, *name = refusal->event->name, *how;
	const struct perf_event_attr *attr = &refusal->event->attr;
	long paranoid = kernel_setting("perf_event_paranoid", 0);
	long needed = paranoia_needed(refusal, &how);
	pid_t tid = refusal->place.tid;
	struct task_status task;
	bool is_others = tid > 0 && tasks_read_status(tid, &task) && task.user != getuid();

	if (is_others && geteuid() != 0)
		error_set(error,
			  "cannot %s '%s' in thread %d: it belongs to another user\n"
			  "  Run as root, or as that user.",
			  verb, name, tid);
	else if (paranoid > needed && (refusal->cause == EACCES || needed < 0))
		error_set(error,
			  "cannot %s '%s'%s: kernel.perf_event_paranoid is %ld\n"
			  "  Run as root, or: sudo sysctl kernel.perf_event_paranoid=%ld",
			  verb, name, how, paranoid, needed);
	else if (attr->type == PERF_TYPE_BREAKPOINT && (long)attr->bp_addr < 0)
		error_set(
			error,
			"cannot %s '%s': a breakpoint in the kernel needs CAP_SYS_ADMIN\n  Run as root.",
			verb, name);
	else if (tid > 0 && refusal->cause == EACCES && geteuid() != 0)
		error_set(
			error,
			"cannot %s '%s' in thread %d: it has raised its privileges, or forbids tracing\n"
			"  Run as root.",
			verb, name, tid);
	else
		error_set(
			error,
			"cannot %s '%s': %s, although kernel.perf_event_paranoid (%ld) is not the cause\n"
			"  A seccomp filter or security module forbids perf_event_open.\n"
			"  In a container, start it with --cap-add PERFMON.",
			verb, name, strerror(refusal->cause), paranoid);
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

static void explain_breakpoint(const struct refusal *refusal, struct error *error)
{
	const struct perf_event_attr *attr = &refusal->event->attr;
	const char *cause = "the CPU cannot watch that\n"
			    "  The length must be 1, 2, 4 or 8, and the address a multiple of it.";

	if (refusal->cause == ENOSPC)
		cause = "the CPU's debug registers are all in use\n  Watch fewer places; x86 has 4.";
	else if (refusal->cause == ENOENT || refusal->cause == ENODEV)
		cause = "this machine has no hardware breakpoints";
	else if (attr->bp_type == HW_BREAKPOINT_R)
		cause = "not every CPU can watch for reads alone, and x86 cannot\n  Use :rw.";
	else if (attr->exclude_kernel && (long)attr->bp_addr < 0)
		cause = "the address is the kernel's, which the event leaves out\n  Run as root, without :u.";
	error_set(error, "cannot %s '%s': %s", refusal->verb, refusal->event->name, cause);
}

/* For EINVAL and EOPNOTSUPP, which say little. NULL if nothing stands out. */
static const char *likely_objection(const struct refusal *refusal)
{
	const struct perf_event_attr *attr = &refusal->event->attr;
	bool has_own_pmu = attr->type >= PERF_TYPE_MAX && !refusal->terms->core_kind;

	if (refusal->terms->cpus.count && !refusal->terms->core_kind && refusal->place.tid >= 0)
		return "its PMU counts for whole CPUs, not for tasks\n  Add -a.";
	if (attr->precise_ip)
		return "this machine cannot be that precise\n  Use fewer p, or P for the best there is.";
	if (has_own_pmu && attr->sample_period)
		return "its PMU may be one that only counts\n  Use `plumb stat`.";
	if (has_own_pmu && (attr->exclude_user || attr->exclude_kernel))
		return "its PMU cannot tell user space from the kernel\n  Leave out u and k.";
	if (refusal->place.leader_fd >= 0)
		return "it does not fit in its group\n"
		       "  Make the group smaller, or add :W to it to have it split if need be.";
	return NULL;
}

static void explain_other(const struct refusal *refusal, struct error *error)
{
	const struct event *event = refusal->event;
	int cause = refusal->cause;
	const char *why = cause == EINVAL || cause == EOPNOTSUPP ? likely_objection(refusal) : NULL;

	if (!why && refusal_means_missing(cause))
		why = event->attr.sample_period
			      ? "this machine does not support sampling it\n"
				"  Virtual machines often have no hardware counters. Use -e cpu-clock."
			      : "this machine does not support it\n"
				"  Virtual machines often have no hardware counters.";
	else if (cause == EMFILE)
		why = "too many open files, as each event needs one for each CPU\n"
		      "  Raise the limit with ulimit -n.";
	else if (cause == EBUSY)
		why = "another program has the PMU to itself";
	error_set(error, "cannot %s '%s': %s%s", refusal->verb, event->name,
		  why ? "" : "perf_event_open says: ", why ? why : strerror(cause));
}

void refusal_explain(const struct refusal *refusal, struct error *error)
{
	const struct event *event = refusal->event;
	int cause = refusal->cause;
	bool is_unfit = refusal_means_missing(cause) || cause == EINVAL;

	if (refusal_forbids(cause))
		explain_prohibition(refusal, error);
	else if (is_unfit && (event->attr.sample_type & PERF_SAMPLE_BRANCH_STACK))
		explain_lack_of_branches(event, error);
	else if (event->attr.type == PERF_TYPE_BREAKPOINT && (is_unfit || cause == ENOSPC))
		explain_breakpoint(refusal, error);
	else if (cause == EOVERFLOW)
		error_set(
			error,
			"cannot record chains of %u frames: kernel.perf_event_max_stack is %ld\n"
			"  Use -g, which has no such limit, or: sudo sysctl kernel.perf_event_max_stack=%u",
			event->attr.sample_max_stack, kernel_setting("perf_event_max_stack", 0),
			event->attr.sample_max_stack);
	else if (cause == ENOSYS)
		error_set(error,
			  "cannot %s: this kernel lacks perf_event_open, or a sandbox hides it\n"
			  "  It needs a kernel built with CONFIG_PERF_EVENTS.",
			  refusal->verb);
	else
		explain_other(refusal, error);
}

/* Each is on a line such as "field:char comm[16]; offset:8; ...". */
static void list_fields(char *format, struct buffer *names)
{
	for (char *line; (line = text_next_item(&format, "\n"));) {
		char *end = strchr(line, ';');

		if (!end || !text_starts_with(line, "field:"))
			continue;
		if (end[-1] == ']' && memrchr(line, '[', (size_t)(end - line)))
			end = memrchr(line, '[', (size_t)(end - line));
		*end = '\0';

		const char *name = strrchr(line, ' ');

		if (name &&
		    (!text_starts_with(name, " common_") || text_equals(name, " common_pid")))
			buffer_format(names, "%s%s", names->count ? "," : "", name);
	}
}

void refusal_explain_filter(const struct refusal *refusal, struct error *error)
{
	const char *root = tracefs_root(error);
	struct buffer format = { 0 }, fields = { 0 };

	if (root && tracefs_read(root, refusal->terms->tracepoint, "format", &format))
		list_fields((char *)format.items, &fields);
	buffer_fill(&fields, 0, 1);
	error_set(error,
		  "cannot %s '%s': the kernel does not accept the filter '%s'\n"
		  "  Compare fields with constants, as in 'common_pid != 1'. Its fields are%s.",
		  refusal->verb, refusal->event->name, refusal->terms->filter,
		  (char *)fields.items);
	array_free(&format);
	array_free(&fields);
}
