/* The stack of a sample, as locations. */
#include "machine/locations/stacks.h"
#include "session/session.h"

#include <stdio.h>

/* A recording that does not say may be from a CPU with any of the usual depths. */
static bool fills_the_hardware(const struct recording *recording, size_t branches)
{
	if (recording->branch_depth)
		return branches >= recording->branch_depth;
	return branches == 8 || branches == 16 || branches >= 32;
}

/* Replaces the user part with the place of the sample and the calls that the hardware recorded. */
static enum chain_origin take_calls(struct session *session, const struct resolved_sample *resolved,
				    struct walked_stack *walked)
{
	const struct sample *sample = &resolved->sample;
	size_t room = session->max_stack - walked->kernel_count;

	session->calls.count = 0;
	if (!sample_in_kernel(sample))
		array_push(&session->calls, sample->ip);
	else if (walked->user_count)
		array_push(&session->calls, walked->user[0]);

	size_t without_calls = session->calls.count;

	for (struct cursor branches = sample->branches; branches.left;) {
		struct branch call = branch_next(&branches);

		if (!call.from || machine_address_is_in_kernel(
					  session->machine, resolved->thread->process, call.from))
			continue;
		if (!session->calls.count)
			array_push(&session->calls, call.to);
		array_push(&session->calls, call.from);
	}
	if (session->calls.count == without_calls)
		return CHAIN_OF_FRAME_POINTERS;
	walked->hosted_count = 0;
	walked->user = session->calls.items;
	walked->user_count = size_min(session->calls.count, room);
	walked->user_has_lookup_addresses = true;
	walked->stop = session->calls.count > room ? STOP_DEPTH_LIMIT : STOP_UNKNOWN;
	return fills_the_hardware(session->recording, session->calls.count - 1)
		       ? CHAIN_OF_CALLS_FULL
		       : CHAIN_OF_CALLS;
}

static struct stack recorded_stack(struct session *session, const struct resolved_sample *resolved)
{
	const struct sample *sample = &resolved->sample;
	struct process *process = resolved->thread->process;
	enum chain_origin kind = CHAIN_OF_FRAME_POINTERS;

	session->walked.user_count = 0;
	if (!event_has_stacks(sample->event))
		return (struct stack){ 0 };

	struct walked_stack walked =
		walker_walk(session->walker, sample, &process, session->max_stack);

	if (event_has_call_branches(sample->event) && walked.stop != STOP_ROOT)
		kind = take_calls(session, resolved, &walked);
	session->walked = walked;
	session->walked_in = process;
	return stack_of_walk(session->locations, &walked, process, kind, session->max_stack);
}

struct stack session_stack(struct session *session, const struct resolved_sample *resolved)
{
	return session->placed_stack.count
		       ? (struct stack){ session->placed_stack.items, session->placed_stack.count }
		       : recorded_stack(session, resolved);
}

struct stack_reading session_read_stack(struct session *session, struct stack stack,
					enum wait_cause cause)
{
	return place_finder_read(&session->places, session->locations, stack, cause);
}

void session_keep_waker(struct session *session, const struct resolved_sample *resolved)
{
	struct stack stack = recorded_stack(session, resolved);
	struct wait_details details = wait_details_of(&resolved->sample);
	char name[128];

	snprintf(name, sizeof name, "[woken by %.100s]",
		 details.was_ended_by_interrupt ? "interrupt" : resolved->thread->comm);
	session->woken_tid = details.other_tid;
	session->waker_stack.count = 0;
	for (size_t i = 0; i < stack.count; i++)
		array_push(&session->waker_stack, stack.locations[i]);
	array_push(&session->waker_stack, locations_wait(session->locations, name));
}

static void add_mark(struct session *session, const char *name)
{
	array_push(&session->placed_stack, locations_wait(session->locations, name));
}

static void mark_wait(struct session *session, const struct resolved_sample *resolved)
{
	char name[32];

	if (resolved->wait.cause == CAUSE_CPU_QUEUE) {
		add_mark(session, "[CPU queue]");
		return;
	}
	if (session->woken_tid == resolved->sample.tid)
		array_for_each (location, &session->waker_stack)
			array_push(&session->placed_stack, *location);
	session->woken_tid = 0;
	add_mark(session, "[off-CPU]");
	snprintf(name, sizeof name, "[wait: %s]", wait_cause_name(resolved->wait.cause));
	add_mark(session, name);
}

void session_place(struct session *session, struct resolved_sample *resolved)
{
	const struct event *event = resolved->sample.event;
	bool is_wait = event_is_wait(event);
	/* A thread that has never run has no place of its own. */
	bool is_nowhere = is_wait && !resolved->sample.ip;

	if (!is_nowhere && !session->waits)
		return;

	struct stack stack = recorded_stack(session, resolved);
	struct wait_details details = wait_details_of(&resolved->sample);
	struct stack_reading reading =
		stack.count ? session_read_stack(session, stack, details.cause)
			    : (struct stack_reading){ resolved->location, details.cause };

	if (is_wait) {
		resolved->wait = details;
		resolved->wait.cause = event_is_off_cpu(event) ? reading.cause : CAUSE_CPU_QUEUE;
	}
	if (is_wait && (session->waits >= WAITS_MARKED || !stack.count))
		mark_wait(session, resolved);
	resolved->location =
		is_nowhere && !stack.count ? *array_last(&session->placed_stack) : reading.place;
	for (size_t i = 0; i < stack.count; i++)
		array_push(&session->placed_stack, stack.locations[i]);
}

/* A language's frames come between the native ones, and hide some of them. */
const uint64_t *session_frames(struct session *session, const struct resolved_sample *resolved,
			       struct frame_refs *frames)
{
	const struct walked_stack *walked = &session->walked;

	locations_expand(session->locations, session_stack(session, resolved), session->max_stack,
			 frames);

	uint64_t *addresses = array_reserve(&session->addresses, frames->count);

	for (size_t i = 0, next = 0; i < frames->count; i++) {
		uint32_t id = frames->items[i].location;
		const struct location *location = &session->locations->all.items[id];

		addresses[i] = frames->items[i].depth ? addresses[i - 1]
			       : location->in_kernel  ? location_shown_offset(location)
						      : 0;
		if (frames->items[i].depth || location->in_kernel ||
		    location->kind > FRAME_GENERATED)
			continue;
		while (walked->hosted_count && next < walked->user_count &&
		       locations_of_user_frame(session->locations, walked, session->walked_in,
					       next) != id)
			next++;
		addresses[i] = next < walked->user_count ? walked->user[next++] : 0;
	}
	return addresses;
}
