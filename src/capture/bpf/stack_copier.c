#include "capture/bpf/stack_copier.h"

#include "base/clock.h"
#include "base/running_kernel.h"
#include "capture/bpf/stack_piece.h"

#include <linux/version.h>

enum { AT_SYSCALL_ENTRY = EVENT_PROBE + 1, AT_TICK, AT_WAKING, ENTRY_POINT_COUNT };

/* x86-64's red zone. A precise sample's frames may have returned by the time of its interrupt. */
enum { BELOW_SP = 128, BELOW_PRECISE_SP = 2048 };

/* Of a thread's time, at the usual frequency or below. */
enum { ALLOWED_PERCENT = 6 };

static const char *const entry_points[ENTRY_POINT_COUNT] = {
	[EVENT_OTHER] = "at_overflow", [EVENT_TRACEPOINT] = "at_tracepoint",
	[EVENT_PROBE] = "at_uprobe",   [AT_SYSCALL_ENTRY] = "at_syscall_entry",
	[AT_TICK] = "at_tick",	       [AT_WAKING] = "at_waking",
};

static size_t index_for(struct served_event event)
{
	if (event.terms->kind == EVENT_OTHER && event.frequency)
		return AT_TICK;
	return event.terms->syscall_half == SYSCALL_ENTRY ? AT_SYSCALL_ENTRY : event.terms->kind;
}

const char *stack_copier_entry_point(struct served_event event)
{
	return entry_points[index_for(event)];
}

/* With hardened usercopy, those kernels take vmap_area_lock to check the buffer, and the
 * interrupted code may hold it. Trying is no way to find out. */
bool stack_copier_can_deadlock(uint32_t version)
{
	return (version >= KERNEL_VERSION(5, 19, 0) && version < KERNEL_VERSION(6, 1, 36)) ||
	       (version >= KERNEL_VERSION(6, 2, 0) && version < KERNEL_VERSION(6, 3, 10));
}

/* A hit can only stand for others by its period. */
bool stack_copier_skips_stacks(const struct stack_copier_settings *settings)
{
	bool has_hits = false;

	for (size_t i = 0; i < settings->event_count; i++) {
		const struct served_event *event = &settings->events[i];

		if (event->terms->kind != EVENT_OTHER && !event->stores_period)
			return false;
		has_hits |= event->terms->kind != EVENT_OTHER;
	}
	return has_hits;
}

static struct stack_copier_limits limits_for(const struct stack_copier_settings *settings)
{
	struct stack_copier_limits limits = { .most_bytes = settings->most_bytes,
					      .copies_all = settings->copies_all,
					      .below_sp = BELOW_SP,
					      .cpu_limit = (uint32_t)settings->cpu_limit,
					      .owns_probes = true,
					      .mark = settings->mark };
	uint64_t frequency = 0;

	for (size_t i = 0; i < settings->event_count; i++) {
		const struct event_terms *terms = settings->events[i].terms;

		limits.owns_probes &= terms->kind != EVENT_PROBE || terms->probe.point;
		frequency += settings->events[i].frequency;
		if (settings->events[i].is_precise)
			limits.below_sp = BELOW_PRECISE_SP;
	}
	limits.ring_size = stack_copier_skips_stacks(settings) ? settings->ring_size : 0;
	if (!frequency || frequency > USUAL_FREQUENCY)
		frequency = USUAL_FREQUENCY;
	limits.allowance_ns = (uint32_t)(1000 * NS_PER_MS / frequency * ALLOWED_PERCENT / 100);
	for (int number = 0; settings->calls && number < USUAL_SYSCALL_NUMBERS; number++)
		limits.skips_call[number] =
			!syscall_table_find(settings->calls, ABI_NATIVE, number)->is_chosen &&
			!syscall_table_find(settings->calls, ABI_COMPATIBLE, number)->is_chosen;
	return limits;
}

struct kernel_program *stack_copier_load(const struct stack_copier_settings *settings,
					 struct error *error)
{
	struct stack_copier_limits limits = limits_for(settings);
	const struct map_size maps[] = { { "workspaces", limits.cpu_limit * WORKSPACES_A_CPU },
					 { "kept_pages", limits.cpu_limit * KEPT_PAGES_A_CPU },
					 { "rings", 2 * limits.cpu_limit } };
	const char *needed[ENTRY_POINT_COUNT] = { 0 };

	if (stack_copier_can_deadlock(running_kernel_version())) {
		error_set(error, "that can hang this kernel; Linux 6.1.36 and 6.3.10 have the fix");
		return NULL;
	}
	for (size_t i = 0; i < settings->event_count; i++)
		needed[index_for(settings->events[i])] =
			stack_copier_entry_point(settings->events[i]);
	needed[AT_WAKING] = settings->serves_wakers ? entry_points[AT_WAKING] : NULL;
	return kernel_program_load(
		&(struct kernel_program_settings){ OBJECT_STACK_COPIER, needed, COUNT_OF(needed),
						   &limits, sizeof limits, maps, COUNT_OF(maps) },
		error);
}

bool stack_copier_start_for_wakers(struct kernel_program *copier)
{
	return kernel_program_start(copier, entry_points[AT_WAKING]);
}

struct walk_hints *stack_copier_hints(struct kernel_program *copier)
{
	return copier ? kernel_program_share(copier, "hints") : NULL;
}
