/* The events that a user has asked for, with all that their names say. */
#pragma once

#include "base/error.h"
#include "capture/host/tasks.h"
#include "perfdata/recording.h"
#include "syscalls/syscall.h"

enum { USUAL_FREQUENCY = 4000 };

/* Which type of BPF program fits an event. Both TRACEPOINT and PROBE are PERF_TYPE_TRACEPOINT. */
enum event_kind { EVENT_OTHER, EVENT_TRACEPOINT, EVENT_PROBE };

/* Times that whoever counts must measure itself. The kernel's event is a dummy. */
enum event_tool { TOOL_NONE, TOOL_DURATION_TIME, TOOL_USER_TIME, TOOL_SYSTEM_TIME };

/* A probe that is defined once the target is known: see probe/probe_events.h. */
struct probe_request {
	enum { NO_PROBE, PROBE_USER, PROBE_KERNEL, PROBE_USDT } kind;
	bool on_return;
	const char *binary; /* as typed, for PROBE_USER */
	const char *point; /* a function, or sdt_PROVIDER:NAME */
	const char *arguments; /* or NULL */
};

/* What a name says that the attributes do not hold. Anything that it does not say is 0 or NULL. */
struct event_terms {
	enum event_kind kind;
	enum event_tool tool;
	enum auxtrace_type trace; /* that it writes */
	enum syscall_half syscall_half; /* for the two that `trace` adds */
	const char *tracepoint; /* SYSTEM:NAME as tracefs has it, also for a probe */
	struct probe_request probe;
	const char *filter; /* a tracepoint's */
	bool takes_any_precision; /* the modifier P */
	bool names_side; /* the modifiers G and H */
	bool names_privilege; /* it says where to count, so nothing else may be counted instead */
	bool is_per_core; /* the term percore */
	bool reads_group; /* the modifier S: only the leader samples, with every member's count */
	uint64_t period, frequency;
	const char *call_graph; /* as --call-graph takes it, or "no" */
	uint64_t max_stack;
	struct id_list cpus; /* those that its PMU is on, if not all */
	uint32_t core_kind; /* on a hybrid CPU, the type of its PMU */
	const char *split_from; /* one address for the events that one name has become there */
	const char *unit; /* of a count, once that is multiplied by `scale` */
	double scale;
};

/* -1 is for wherever a task goes. */
static inline bool event_terms_run_on(const struct event_terms *terms, int cpu)
{
	return cpu < 0 || !terms->cpus.count || id_list_has(&terms->cpus, cpu);
}

/* Set `recording`, which gets the events and must outlast the list, and `verb`. Leave the rest as
 * zeroes. */
struct event_list {
	struct recording *recording;
	const char *verb; /* for messages: "record" or "count" */
	ARRAY(struct event_terms) terms; /* numbered like the events */

	bool only_user, only_kernel;
	const char *only_kind; /* of core, as core or cpu_core; or NULL */
	struct own_probes *own_probes[2]; /* in user space, and in the kernel; or NULL */
	size_t first_of_latest; /* the first event of the latest -e */
};

/* Adds the events in one -e. Only what their names say is set in their attributes. */
bool event_list_add(struct event_list *list, const char *text, struct error *error);

/* Narrows the events of the latest -e, which must be tracepoints. */
bool event_list_filter(struct event_list *list, const char *filter, struct error *error);

/* Says what the probes of the latest -e are to fetch. */
bool event_list_set_arguments(struct event_list *list, const char *arguments, struct error *error);

/* The filter that leaves out plumb's main thread, and a way to give it to all tracepoints. */
const char *event_list_filter_against_self(struct event_list *list);
void event_list_exclude_self(struct event_list *list);

/* Limits the events that do not say where they count to user space, or to the kernel. */
bool event_list_limit_privilege(struct event_list *list, struct error *error);

/* Adds a copy of one event. */
void event_list_add_copy(struct event_list *list, size_t index);
/* Adds `times` copies of all the events. */
void event_list_repeat(struct event_list *list, size_t times);

/* Whether it has that name, or is a part of an event that has. "" stands for all. */
bool event_list_names(const struct event_list *list, const struct event *event, const char *name);

/* Close the events first: the kernel keeps a probe that is in use. */
void event_list_free(struct event_list *list);
