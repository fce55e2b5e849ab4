#include "analysis/calls/call_pairs.h"

#include "base/merge_sort.h"
#include "perfdata/tracing_data.h"

/* An entry whose exit never comes, as after longjmp, stays under those that follow. */
enum { DEEPEST = 4096 };

struct open_calls {
	ARRAY(struct call) calls; /* those past `depth` only keep their buffers */
	size_t depth;
};

static bool sounds_like_an_exit(const char *name)
{
	static const char *const words[] = { "retprobe:", "return",   "_exit",	 "_done",
					     "_end",	  "complete", "_finish", "_stop" };

	for (size_t i = 0; i < COUNT_OF(words); i++)
		if (strstr(name, words[i]))
			return true;
	return false;
}

static bool choose_events(struct call_pairs *pairs, const struct pairing *pairing,
			  struct error *error)
{
	const struct recording *recording = pairs->session->recording;
	const struct event *others[2] = { 0 };
	size_t count = 0;

	array_for_each (event, &recording->events)
		if (pairing->entry && event_names_agree((*event)->name, pairing->entry))
			pairs->entry = *event;
		else if (pairing->exit && event_names_agree((*event)->name, pairing->exit))
			pairs->exit = *event;
		else if ((*event)->attr.type == PERF_TYPE_TRACEPOINT && count++ < COUNT_OF(others))
			others[count - 1] = *event;
	if ((pairing->entry && !pairs->entry) || (pairing->exit && !pairs->exit))
		return fail(error,
			    "the recording has no '%s'\n  `plumb evlist` shows the events it has.",
			    pairing->entry && !pairs->entry ? pairing->entry : pairing->exit);
	if ((!pairs->entry || !pairs->exit) && count != (size_t)!pairs->entry + !pairs->exit)
		return fail(
			error,
			"the recording does not have just two tracepoints or probes\n"
			"  Record an entry and an exit, or choose them with --entry and --exit.");

	bool is_reversed = count == 2 && sounds_like_an_exit(others[0]->name) &&
			   !sounds_like_an_exit(others[1]->name);

	pairs->entry = pairs->entry ? pairs->entry : others[is_reversed];
	pairs->exit = pairs->exit ? pairs->exit : others[count == 2 && !is_reversed];
	return true;
}

static bool choose_fields(struct call_pairs *pairs, const struct pairing *pairing,
			  struct error *error)
{
	const struct recording *recording = pairs->session->recording;

	pairs->entry_format = tracing_data_format_of(recording, pairs->entry);
	pairs->exit_format = tracing_data_format_of(recording, pairs->exit);
	if (pairing->key &&
	    (!(pairs->keys[0] = tracepoint_find_field(pairs->entry_format, pairing->key)) ||
	     !(pairs->keys[1] = tracepoint_find_field(pairs->exit_format, pairing->key))))
		return fail(error, "--key: '%s' is not a field of both %s and %s", pairing->key,
			    pairs->entry->name, pairs->exit->name);
	if (!pairing->grouped_by)
		return true;
	pairs->grouped_by = tracepoint_find_field(pairs->entry_format, pairing->grouped_by);
	pairs->is_grouped_by_exit = !pairs->grouped_by;
	if (pairs->is_grouped_by_exit)
		pairs->grouped_by = tracepoint_find_field(pairs->exit_format, pairing->grouped_by);
	return pairs->grouped_by ||
	       fail(error, "--by: neither %s nor %s has a field '%s'", pairs->entry->name,
		    pairs->exit->name, pairing->grouped_by);
}

/* A text's field may have rubbish after its end. */
static uint32_t number_value(struct interner *values, const struct tracepoint_field *field,
			     struct cursor raw)
{
	struct cursor bytes = tracepoint_field_bytes(field, raw);

	return intern(values, bytes.at,
		      field->is_text && bytes.left ? strnlen((const char *)bytes.at, bytes.left)
						   : bytes.left);
}

/* Each CPU has an idle thread of its own, and all have the id 0. */
static struct open_calls *open_calls_of(struct call_pairs *pairs, const struct sample *sample,
					bool is_exit)
{
	const int32_t thread[] = { sample->tid, sample->tid ? 0 : sample->cpu };
	uint32_t index = pairs->keys[is_exit] ? number_value(&pairs->open_keys,
							     pairs->keys[is_exit], sample->raw)
					      : intern(&pairs->open_keys, thread, sizeof thread);

	array_grow_zeroed(&pairs->open, index + (size_t)1);
	return &pairs->open.items[index];
}

static void add_entry(struct call_pairs *pairs, const struct resolved_sample *resolved)
{
	const struct sample *sample = &resolved->sample;
	struct open_calls *open = open_calls_of(pairs, sample, false);
	struct stack stack = session_stack(pairs->session, resolved);

	if (open->depth == DEEPEST) {
		pairs->without_exit += open->depth;
		open->depth = 0;
	}
	array_grow_zeroed(&open->calls, open->depth + 1);

	struct call *call = &open->calls.items[open->depth++];

	call->start = sample->time;
	call->thread = resolved->thread;
	call->comm = resolved->thread->comm;
	call->stack =
		intern(&pairs->stacks, stack.locations, stack.count * sizeof *stack.locations);
	call->entry_raw.count = 0;
	buffer_add(&call->entry_raw, sample->raw.at, sample->raw.left);
}

static void add_to_group(struct call_pairs *pairs, const struct call *call, struct cursor exit_raw)
{
	uint32_t value =
		number_value(&pairs->values, pairs->grouped_by,
			     pairs->is_grouped_by_exit ? exit_raw
						       : cursor_over(call->entry_raw.items,
								     call->entry_raw.count, false));

	array_grow_zeroed(&pairs->groups, value + (size_t)1);

	struct call_group *group = &pairs->groups.items[value];

	group->value = value;
	group->count++;
	group->total += call->length;
	group->longest = call->length > group->longest ? call->length : group->longest;
}

static void free_call(struct call *call)
{
	array_free(&call->entry_raw);
	array_free(&call->exit_raw);
}

static int slowest_first(const void *left, const void *right)
{
	const struct call *a = left, *b = right;

	return a->length != b->length ? COMPARE(b->length, a->length) : COMPARE(a->start, b->start);
}

static void trim_slowest(struct call_pairs *pairs, uint64_t most)
{
	array_sort(&pairs->slowest, slowest_first);
	while (pairs->slowest.count > most)
		free_call(&pairs->slowest.items[--pairs->slowest.count]);
	pairs->slow_from = pairs->slowest.count ? array_last(&pairs->slowest)->length : UINT64_MAX;
}

static void add_exit(struct call_pairs *pairs, const struct sample *sample, uint64_t most_slowest)
{
	struct open_calls *open = open_calls_of(pairs, sample, true);

	if (!open->depth) {
		pairs->without_entry++;
		return;
	}

	struct call *call = &open->calls.items[--open->depth];

	if (sample->time < call->start ||
	    gaps_touch(&pairs->gaps, (struct time_span){ call->start, sample->time })) {
		pairs->unsure++;
		return;
	}
	call->length = sample->time - call->start;
	array_push(&pairs->lengths, call->length);
	if (pairs->grouped_by)
		add_to_group(pairs, call, sample->raw);
	if (call->length < pairs->slow_from)
		return;
	buffer_add(&call->exit_raw, sample->raw.at, sample->raw.left);
	array_push(&pairs->slowest, *call);
	*call = (struct call){ 0 };
	if (pairs->slowest.count > 2 * most_slowest)
		trim_slowest(pairs, most_slowest);
}

static int longest_in_all_first(const void *left, const void *right)
{
	const struct call_group *a = left, *b = right;

	return a->total != b->total ? COMPARE(b->total, a->total) : COMPARE(a->value, b->value);
}

bool call_pairs_read(struct call_pairs *pairs, const struct pairing *pairing, struct error *error)
{
	struct resolved_sample resolved;
	enum read_result result;

	if (!choose_events(pairs, pairing, error) || !choose_fields(pairs, pairing, error))
		return false;
	session_add_stage(pairs->session, gaps_stage(&pairs->gaps));
	while ((result = session_next(pairs->session, &resolved, error)) == READ_ONE)
		if (resolved.sample.event == pairs->exit)
			add_exit(pairs, &resolved.sample, pairing->most_slowest);
		else if (resolved.sample.event == pairs->entry &&
			 session_passes_filter(pairs->session, &resolved))
			add_entry(pairs, &resolved);
	array_for_each (open, &pairs->open)
		pairs->without_exit += open->depth;
	trim_slowest(pairs, pairing->most_slowest);
	sort_by_leading_u64(pairs->lengths.items, pairs->lengths.count, sizeof(uint64_t));
	array_sort(&pairs->groups, longest_in_all_first);
	return result == READ_END;
}

void call_pairs_free(struct call_pairs *pairs)
{
	array_for_each (open, &pairs->open) {
		array_for_each (call, &open->calls)
			free_call(call);
		array_free(&open->calls);
	}
	trim_slowest(pairs, 0);
	array_free(&pairs->slowest);
	array_free(&pairs->open);
	array_free(&pairs->lengths);
	array_free(&pairs->groups);
	interner_free(&pairs->values);
	interner_free(&pairs->stacks);
	interner_free(&pairs->open_keys);
	gaps_free(&pairs->gaps);
}
