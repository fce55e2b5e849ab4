#include "capture/sampling/syscall_events.h"

#include "base/file.h"
#include "base/text.h"
#include "capture/events/event_open.h"
#include "capture/host/pmu.h"
#include "capture/host/tracefs.h"

#define ENTRY_EVENT "raw_syscalls:sys_enter"
#define EXIT_EVENT "raw_syscalls:sys_exit"

/* The kernel takes a page of it. Some is left for other conditions. */
enum { LONGEST_FILTER = 3000 };

static bool is_needed(struct syscall_table *calls, int number)
{
	return number < USUAL_SYSCALL_NUMBERS &&
	       (syscall_table_needs(calls, syscall_table_find(calls, ABI_NATIVE, number)) ||
		syscall_table_needs(calls, syscall_table_find(calls, ABI_COMPATIBLE, number)));
}

/* A number does not say which ABI it is of, so some calls pass that the reader must leave out. So
 * do the unusual numbers, among them the -1 with which sigreturn exits. */
static void describe_needed(struct syscall_table *calls, struct buffer *filter)
{
	buffer_format(filter, "id < 0 || id >= %d", USUAL_SYSCALL_NUMBERS);
	for (int first = 0, last; first < USUAL_SYSCALL_NUMBERS; first = last + 1) {
		for (last = first; is_needed(calls, first) && is_needed(calls, last + 1);)
			last++;
		if (last > first)
			buffer_format(filter, " || (id >= %d && id <= %d)", first, last);
		else if (is_needed(calls, first))
			buffer_format(filter, " || id == %d", first);
	}
}

bool syscall_events_add(struct event_list *list, struct sampling *sampling,
			struct syscall_table *calls, struct error *error)
{
	struct buffer filter = { 0 };

	if (!event_list_add(list, ENTRY_EVENT "/period=1/," EXIT_EVENT "/period=1,call-graph=no/",
			    error))
		return false;
	for (size_t i = 0; i < 2; i++) {
		list->terms.items[list->first_of_latest + i].syscall_half =
			i ? SYSCALL_EXIT : SYSCALL_ENTRY;
		recording_name_event(list->recording->events.items[list->first_of_latest + i],
				     i ? EXIT_EVENT : ENTRY_EVENT);
	}
	sampling->calls = calls;
	if (calls->patterns.count)
		describe_needed(calls, &filter);

	bool added = !filter.count || filter.count > LONGEST_FILTER ||
		     event_list_filter(list, (char *)filter.items, error);

	array_free(&filter);
	return added;
}

static uint64_t lbr_depth(void)
{
	struct arena arena = { 0 };
	struct pmu_list pmus = { 0 };

	pmu_find(&arena, "cpu", &pmus);

	long depth = pmus.count ? file_read_number(arena_format(&arena, "%s/caps/branches",
								pmus.items->folder),
						   0)
				: 0;

	array_free(&pmus);
	arena_free(&arena);
	return depth > 0 ? (uint64_t)depth : 0;
}

/* Having the hardware is not enough: the kernel must offer it to a tracepoint. */
bool syscall_events_have_lbr(uint64_t depth)
{
	struct perf_event_attr attr = {
		.size = sizeof attr,
		.type = PERF_TYPE_TRACEPOINT,
		.disabled = 1,
		.sample_period = 1,
		.sample_type = PERF_SAMPLE_BRANCH_STACK,
		.branch_sample_type = PERF_SAMPLE_BRANCH_USER | PERF_SAMPLE_BRANCH_CALL_STACK,
	};
	struct error error;
	const char *root = depth <= lbr_depth() ? tracefs_root(&error) : NULL;
	uint64_t id;

	if (!root || !tracefs_read_id(root, ENTRY_EVENT, &id, &error))
		return false;
	attr.config = id;

	int fd = event_open(&attr, 0, -1);

	file_close(fd);
	return fd >= 0;
}
