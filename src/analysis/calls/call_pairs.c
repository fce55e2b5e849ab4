#include "analysis/calls/call_pairs.h"

#include "base/sort.h"
#include "perfdata/tracing_data.h"

#include <ctype.h>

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
		return !pairing->masks_numbers || fail(error, "--mask-numbers needs --by");
	pairs->masks_numbers = pairing->masks_numbers;
	pairs->grouped_by = tracepoint_find_field(pairs->entry_format, pairing->grouped_by);
	pairs->is_grouped_by_exit = !pairs->grouped_by;
	if (pairs->is_grouped_by_exit)
		pairs->grouped_by = tracepoint_find_field(pairs->exit_format, pairing->grouped_by);
	if (!pairs->grouped_by)
		return fail(error, "--by: neither %s nor %s has a field '%s'", pairs->entry->name,
			    pairs->exit->name, pairing->grouped_by);
	return !pairs->masks_numbers || pairs->grouped_by->is_text ||
	       fail(error, "--mask-numbers: '%s' is not a text", pairing->grouped_by);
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

/* Digits inside a name, as in "table2", are no number. */
static uint32_t number_masked_text(struct call_pairs *pairs, struct cursor bytes)
{
	const uint8_t *at = bytes.at, *end = at + bytes.left;
	bool is_in_name = false;

	pairs->masked.count = 0;
	while (at < end && *at) {
		const uint8_t *digit = at + (*at == '-' && at + 1 < end);

		if (is_in_name || !isdigit(*digit)) {
			is_in_name = isalnum(*at) || *at == '_';
			buffer_add(&pairs->masked, at++, 1);
			continue;
		}
		for (at = digit; at < end && isdigit(*at);)
			at++;
		buffer_add_text(&pairs->masked, "?");
	}
	return intern(&pairs->values, pairs->masked.items, pairs->masked.count);
}

static void add_to_group(struct call_pairs *pairs, const struct call *call, struct cursor exit_raw)
{
	struct cursor raw = pairs->is_grouped_by_exit ? exit_raw
						      : cursor_over(call->entry_raw.items,
								    call->entry_raw.count, false);
	uint32_t value =
		pairs->masks_numbers
			? number_masked_text(pairs, tracepoint_field_bytes(pairs->grouped_by, raw))
			: number_value(&pairs->values, pairs->grouped_by, raw);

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

/* The probe of a function's return hides its callers from a probe inside it. */
static void mend_stack(struct call_pairs *pairs, struct call *call,
		       const struct resolved_sample *exit)
{
	const struct interned *kept = &pairs->stacks.values.items[call->stack];
	const uint32_t *inner = kept->bytes;
	struct locations *locations = pairs->session->locations;
	uint32_t cut = locations_cut(locations, STOP_RETURN_PROBE);

	if (kept->size != 2 * sizeof *inner || inner[1] != cut ||
	    !tracepoint_find_field(pairs->exit_format, "__probe_ret_ip"))
		return;

	struct stack outer = session_stack(pairs->session, exit);
	const struct location *after = outer.count ? &locations->all.items[*outer.locations] : NULL;
	struct buffer whole = { 0 };

	if (!after || !after->binary || after->code_name || after->kind == FRAME_LANGUAGE)
		return;

	const uint32_t leaves[] = { *inner, locations_in_binary(locations, after->binary,
								after->offset - 1) };

	buffer_add(&whole, leaves, sizeof leaves);
	buffer_add(&whole, outer.locations + 1, (outer.count - 1) * sizeof *outer.locations);
	call->stack = intern(&pairs->stacks, whole.items, whole.count);
	array_free(&whole);
}

static void add_exit(struct call_pairs *pairs, const struct resolved_sample *resolved,
		     uint64_t most_slowest)
{
	const struct sample *sample = &resolved->sample;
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
	mend_stack(pairs, call, resolved);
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
			add_exit(pairs, &resolved, pairing->most_slowest);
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
	array_free(&pairs->masked);
	interner_free(&pairs->values);
	interner_free(&pairs->stacks);
	interner_free(&pairs->open_keys);
	gaps_free(&pairs->gaps);
}
