#include "analysis/profile/tally.h"

#include "analysis/doctor/diagnosis.h"
#include "analysis/profile/tally_queue.h"
#include "base/clock.h"

#define USUAL_TIME_QUANTUM (100 * NS_PER_MS) /* as perf's */

static uint32_t number_payload(struct tally *tally, const struct sample *sample)
{
	struct buffer *payload = &tally->latest_payload;
	uint32_t event = sample->event->index;

	payload->count = 0;
	buffer_add(payload, &event, sizeof event);
	if (sample->event->attr.type == PERF_TYPE_TRACEPOINT && sample->raw.left)
		buffer_add(payload, sample->raw.at, sample->raw.left);
	return intern(&tally->payloads, payload->items, payload->count);
}

/* Without a branch, the keys about one are left as they are. */
static void get_values(struct tally *tally, const struct sort_order *sort, struct sort_input *input,
		       struct sample_context *context)
{
	for (size_t column = 0; column < sort->count; column++) {
		const struct sort_key *key = input->key = sort->keys[column];

		if ((key->subject == ABOUT_BRANCH) != (input->branch != NULL))
			continue;
		if (key->subject == ABOUT_PAYLOAD)
			context->values[column].number =
				number_payload(tally, &input->resolved->sample);
		else if (key->get)
			context->values[column] = key->get(input);
	}
}

static void find_context(struct tally *tally, const struct profile_settings *settings,
			 struct sort_input *input, struct sample_context *context)
{
	const struct thread *thread = settings->keeps_threads ? input->resolved->thread : NULL;

	input->time_quantum = settings->time_quantum ? settings->time_quantum : USUAL_TIME_QUANTUM;
	context->event = input->resolved->event;
	context->source = 0;
	context->value_count = settings->sort.count;
	context->comm = thread ? thread->comm : NULL;
	context->thread = thread;
	memset(context->values, 0, settings->sort.count * sizeof *context->values);
	get_values(tally, &settings->sort, input, context);
}

struct stack tally_stack(const struct tally *tally, uint32_t node, struct stack_room *room)
{
	for (room->count = 0; node != NO_PARENT; node = tally->stacks.nodes.items[node].parent)
		array_push(room, tally->stacks.nodes.items[node].frame);
	return (struct stack){ room->items, room->count };
}

static struct weight weight_of(const struct profile_settings *settings, const struct sample *sample)
{
	return (struct weight){ sample->period,
				settings->counts_ticks ? sample_stride(sample) : 1 };
}

/* Most samples have the context of the one before. */
static uint32_t number_context(struct tally *tally, const struct sample_context *context)
{
	if (!tally->contexts.values.count || memcmp(tally_context(tally, tally->latest_context),
						    context, sample_context_size(context)) != 0)
		tally->latest_context = tally_number_context(tally, context);
	return tally->latest_context;
}

static struct extra_sums extras_of(const struct resolved_sample *resolved)
{
	const struct sample *sample = &resolved->sample;
	struct extra_sums extras = { .latency = (double)sample->period / resolved->parallelism };
	unsigned mode = (sample->misc & PERF_RECORD_MISC_CPUMODE_MASK) - 1U;

	if (mode < COUNT_OF(extras.by_mode))
		extras.by_mode[mode] = sample->period;
	memcpy(extras.costs, sample_extras(sample, resolved->stored_as).costs, sizeof extras.costs);
	return extras;
}

/* A sample without a stack has only its own place to match. */
static const char *find_parent(struct tally *tally, struct session *session, const regex_t *pattern,
			       struct stack stack, uint32_t leaf)
{
	const char *parent = stack_matcher_find(&tally->parents, pattern, session->locations, leaf);

	for (size_t i = 0; !parent && i < stack.count; i++)
		parent = stack_matcher_find(&tally->parents, pattern, session->locations,
					    stack.locations[i]);
	return parent;
}

/* The outermost function that matches takes the place of all that it has called. */
static struct stack drop_callees(struct tally *tally, struct session *session,
				 const regex_t *pattern, struct stack stack, uint32_t *leaf)
{
	for (size_t i = stack.count; i--;)
		if (stack_matcher_find(&tally->ignored_callees, pattern, session->locations,
				       stack.locations[i])) {
			*leaf = stack.locations[i];
			return (struct stack){ stack.locations + i, stack.count - i };
		}
	return stack;
}

/* Returns its stack, which is empty if none is needed. */
static struct stack add_sample(struct relay *queue, struct session *session,
			       const struct profile_settings *settings,
			       const struct resolved_sample *resolved)
{
	struct tally *tally = queue->context;
	const struct sample *sample = &resolved->sample;
	struct sort_input input = { resolved, .machine = session->machine };
	struct sample_context context;
	struct stack stack = { 0 };
	uint32_t leaf = resolved->location;

	if (settings->children || settings->graph.style != GRAPH_NONE || settings->parent ||
	    settings->ignored_callees ||
	    (settings->keeps_language_stacks && sample_has_hosted_frames(&resolved->sample)))
		stack = settings->graph.shows_history
				? history_of_sample(&tally->history, session, resolved)
				: session_stack(session, resolved);
	if (settings->parent)
		input.parent = find_parent(tally, session, settings->parent, stack, leaf);
	if (settings->needs_parent && !input.parent)
		return stack;
	if (settings->ignored_callees)
		stack = drop_callees(tally, session, settings->ignored_callees, stack, &leaf);
	find_context(tally, settings, &input, &context);

	const struct extra_sums extras =
		settings->has_extra_sums ? extras_of(resolved) : (struct extra_sums){ 0 };
	const struct queued_sample queued = {
		.entry = { number_context(tally, &context), .leaf = leaf,
			   .weight = weight_of(settings, sample) },
		.timed = { sample->time, sample->period, .ticks = (uint16_t)sample_stride(sample),
			   .is_wait =
				   resolved->wait.cause != CAUSE_NONE && !resolved->wait.is_sum },
		.is_timed = settings->keeps_timeline,
	};

	tally_queue_add(queue, queued, stack, (uint32_t)sample->tid,
			settings->has_extra_sums ? &extras : NULL);
	return stack;
}

static void count_type(struct branch_statistics *statistics, const struct branch *branch)
{
	uint64_t changed_bits = branch->from ^ branch->to;

	if (branch->type == PERF_BR_UNKNOWN || !branch->from)
		return;
	statistics->total++;
	statistics->by_type[branch->type]++;
	if (branch->type == PERF_BR_COND)
		(*(branch->to > branch->from ? &statistics->forwards : &statistics->backwards))++;
	if (changed_bits >> 21)
		statistics->across_large_pages++;
	else if (changed_bits >> 12)
		statistics->across_small_pages++;
}

/* As in perf, each counts once whatever the period, and filters go by the place of the sample. */
static void add_branches(struct relay *queue, struct session *session,
			 const struct profile_settings *settings,
			 const struct resolved_sample *resolved)
{
	struct tally *tally = queue->context;
	struct sort_input input = { resolved, .machine = session->machine };
	struct sample_context context;
	const struct process *process = resolved->thread->process;
	struct locations *locations = session->locations;
	struct frame_ref frame;

	if (!filter_first_frame(&session->filter, locations, resolved->location, &frame))
		return;

	struct tally_entry entry = { .weight = { 1, 1 } };

	find_context(tally, settings, &input, &context);
	for (struct cursor branches = resolved->sample.branches; branches.left;) {
		struct branch branch = branch_next(&branches);

		count_type(&tally->branches, &branch);
		context.source = locations_of_branch(locations, process, branch.from, NOT_A_BRANCH);
		input.branch = &branch;
		get_values(tally, &settings->sort, &input, &context);
		entry.context = tally_number_context(tally, &context);
		entry.leaf = locations_of_branch(locations, process, branch.to, NOT_A_BRANCH);
		tally_queue_add(queue, (struct queued_sample){ .entry = entry },
				(struct stack){ 0 }, 0, NULL);
	}
}

/* Branches come newest first, each with the cycles since the one before it. */
static void add_blocks(struct tally *tally, struct session *session,
		       const struct resolved_sample *resolved)
{
	const struct process *process = resolved->thread->process;
	struct branch later = { 0 };

	for (struct cursor branches = resolved->sample.branches; branches.left;) {
		struct branch earlier = branch_next(&branches);

		if (later.cycles && earlier.to && earlier.to <= later.from) {
			struct timed_block block = { .first = locations_of_branch(
							     session->locations, process,
							     earlier.to, NOT_A_BRANCH) };

			block.last = locations_of_branch(session->locations, process, later.from,
							 NOT_A_BRANCH);

			uint32_t index = map_number(&tally->block_by_ends, block.first, block.last,
						    tally->blocks.count);

			if (index == tally->blocks.count)
				array_push(&tally->blocks, block);
			tally->blocks.items[index].runs++;
			tally->blocks.items[index].cycles += later.cycles;
		}
		later = earlier;
	}
}

static void count_sample(struct relay *queue, struct session *session,
			 const struct profile_settings *settings,
			 const struct resolved_sample *resolved)
{
	struct tally *tally = queue->context;
	struct weight weight = weight_of(settings, &resolved->sample);
	uint32_t event = resolved->event;
	struct stack stack = { 0 };

	if (settings->counts_branches)
		weight.period = weight.samples = branch_count(resolved->sample.branches);
	array_grow_zeroed(&tally->event_totals, event + (size_t)1);
	weight_add(&tally->event_totals.items[event], weight);
	if (settings->has_extra_sums) {
		array_grow_zeroed(&tally->latency_by_event, event + (size_t)1);
		tally->latency_by_event.items[event] +=
			(double)resolved->sample.period / resolved->parallelism;
	}
	if (!filter_takes_thread(&session->filter, resolved->thread) ||
	    !number_set_takes(&session->filter.parallelisms, resolved->parallelism))
		return;
	if (settings->counts_branches)
		add_branches(queue, session, settings, resolved);
	else
		stack = add_sample(queue, session, settings, resolved);
	if (settings->times_blocks && !event_has_call_branches(resolved->sample.event))
		add_blocks(tally, session, resolved);
	if (settings->diagnosis)
		diagnosis_add(settings->diagnosis, resolved, stack);
}

enum read_result tally_samples_until(struct tally *tally, struct session *session,
				     const struct profile_settings *settings, uint64_t deadline,
				     struct error *error)
{
	enum { SAMPLES_BETWEEN_LOOKS = 256 };
	/* A feed's tally is shown between any two samples. */
	struct relay queue = tally_queue_open(tally, session_is_live(session));
	struct resolved_sample resolved;
	enum read_result result;

	for (size_t count = 1; (result = session_next(session, &resolved, error)) == READ_ONE;
	     count++) {
		count_sample(&queue, session, settings, &resolved);
		if (count % SAMPLES_BETWEEN_LOOKS == 0 && clock_ns(CLOCK_MONOTONIC) >= deadline)
			break;
	}
	relay_finish(&queue);
	if (result != READ_ONE) {
		/* A view can use this room. */
		map_free(&tally->stacks.by_parent);
		map_free(&tally->entry_by_key);
		array_free(&tally->first_entry_by_stack);
	}
	return result;
}

bool tally_samples(struct tally *tally, struct session *session,
		   const struct profile_settings *settings, struct error *error)
{
	return tally_samples_until(tally, session, settings, UINT64_MAX, error) == READ_END;
}

static void add_again(struct relay *queue, const struct tally *old, struct tally_entry entry,
		      struct stack stack)
{
	entry.context = tally_number_context(queue->context, tally_context(old, entry.context));
	tally_queue_add(queue, (struct queued_sample){ .entry = entry }, stack, entry.context,
			NULL);
}

void tally_keep_threads(const struct tally *tally, const struct sort_order *sort)
{
	array_for_each (stored, &tally->contexts.values) {
		const struct sample_context *context = stored->bytes;

		machine_keep_thread(context->thread);
		for (size_t column = 0; column < sort->count; column++)
			if (sort->keys[column]->holds_thread)
				machine_keep_thread(context->values[column].thread);
	}
}

static uint64_t faded(uint64_t count, unsigned eighths)
{
	return count / 8 * eighths + count % 8 * eighths / 8;
}

/* A count of samples is rounded down, so a lone sample would go at once. Its period decides. */
void tally_fade(struct tally *tally, unsigned eighths)
{
	enum { LIGHTEST_PART_OF_A_SAMPLE = 4 };
	struct tally old = *tally;
	struct stack_room room = { 0 };
	struct relay queue = tally_queue_open(tally, true);

	*tally = (struct tally){ 0 };
	array_for_each (total, &old.event_totals)
		array_push(&tally->event_totals, (struct weight){ faded(total->period, eighths),
								  faded(total->samples, eighths) });
	array_for_each (entry, &old.entries) {
		const struct sample_context *context = tally_context(&old, entry->context);
		struct stack stack = tally_stack(&old, entry->stack, &room);
		struct weight weight = { faded(entry->weight.period, eighths),
					 faded(entry->weight.samples, eighths) };
		struct weight total = tally->event_totals.items[context->event];

		if (total.samples &&
		    weight.period > total.period / total.samples / LIGHTEST_PART_OF_A_SAMPLE)
			add_again(&queue, &old,
				  (struct tally_entry){ entry->context, .leaf = entry->leaf,
							.weight = weight },
				  stack);
	}
	relay_finish(&queue);
	tally_free(&old);
	array_free(&room);
}

void tally_drop_unused_locations(struct tally *tally, struct session *session)
{
	struct locations *locations = session->locations;
	uint32_t *ids = reallocate(NULL, locations->all.count + 1, sizeof *ids);
	struct tally old = *tally;
	struct stack_room moved = { 0 };
	struct relay queue = tally_queue_open(tally, true);

	memset(ids, 0xff, locations->all.count * sizeof *ids);
	array_for_each (entry, &old.entries)
		ids[entry->leaf] = 0;
	array_for_each (node, &old.stacks.nodes)
		ids[node->frame] = 0;
	locations_drop_unused(locations, ids);
	*tally = (struct tally){ 0 };
	array_for_each (total, &old.event_totals)
		array_push(&tally->event_totals, *total);
	array_for_each (entry, &old.entries) {
		struct stack stack = tally_stack(&old, entry->stack, &moved);

		array_for_each (location, &moved)
			*location = ids[*location];
		entry->leaf = ids[entry->leaf];
		add_again(&queue, &old, *entry, stack);
	}
	relay_finish(&queue);
	tally_free(&old);
	array_free(&moved);
	free(ids);
}

void tally_free(struct tally *tally)
{
	array_free(&tally->entries);
	array_free(&tally->event_totals);
	array_free(&tally->extras_by_entry);
	array_free(&tally->latency_by_event);
	array_free(&tally->parents.by_location);
	array_free(&tally->ignored_callees.by_location);
	interner_free(&tally->contexts);
	prefix_tree_free(&tally->stacks);
	for (size_t i = 0; i < RECENT_STACKS; i++) {
		array_free(&tally->recent_nodes[i]);
		array_free(&tally->recent_locations[i]);
	}
	interner_free(&tally->payloads);
	array_free(&tally->latest_payload);
	array_free(&tally->first_entry_by_stack);
	map_free(&tally->entry_by_key);
	array_free(&tally->timeline);
	array_free(&tally->blocks);
	map_free(&tally->block_by_ends);
	history_free(&tally->history);
}
