#include "capture/stack_copier.h"

#include "capture/stack_piece.h"

enum { AT_CALL_ENTRY = EVENT_UPROBE + 1, ENTRY_POINT_COUNT };

static const char *const entry_points[ENTRY_POINT_COUNT] = {
	[EVENT_OTHER] = "at_overflow",
	[EVENT_TRACEPOINT] = "at_tracepoint",
	[EVENT_UPROBE] = "at_uprobe",
	[AT_CALL_ENTRY] = "at_call_entry",
};

static size_t index_for(const struct event_terms *event)
{
	return event->call_half == CALL_ENTRY ? AT_CALL_ENTRY : event->kind;
}

const char *stack_copier_entry_point(const struct event_terms *event)
{
	return entry_points[index_for(event)];
}

struct kernel_program *stack_copier_load(const struct stack_copier_settings *settings,
					 struct error *error)
{
	struct stack_copier_limits limits = { .most_bytes = settings->most_bytes,
					      .most_bytes_without_top = MOST_BYTES_WITHOUT_TOP,
					      .mark = settings->mark };
	uint32_t cpus = (uint32_t)settings->cpu_limit;
	const struct map_size maps[] = { { "workspaces", cpus * WORKSPACES_A_CPU },
					 { "kept_pages", cpus * KEPT_PAGES_A_CPU } };
	const char *needed[ENTRY_POINT_COUNT] = { 0 };

	for (size_t i = 0; i < settings->event_count; i++)
		needed[index_for(settings->events[i])] =
			stack_copier_entry_point(settings->events[i]);
	for (int number = 0; settings->calls && number < USUAL_CALL_NUMBERS; number++)
		limits.skips_call[number] =
			!call_table_find(settings->calls, ABI_NATIVE, number)->is_chosen &&
			!call_table_find(settings->calls, ABI_COMPATIBLE, number)->is_chosen;
	return kernel_program_load(
		&(struct kernel_program_settings){ OBJECT_STACK_COPIER, needed, COUNT_OF(needed),
						   &limits, sizeof limits, maps, COUNT_OF(maps),
						   settings->cpu_limit },
		error);
}
