#include "views/tracepoint/tracepoint_text.h"

#include "base/parallel.h"
#include "base/text.h"
#include "perfdata/tracing_data.h"
#include "views/tracepoint/tracepoint_helper.h"
#include "views/tracepoint/tracepoint_plain.h"

/* Each may have cost a second. */
enum { MOST_DEATHS = 3 };

/* Few enough bytes of samples for the helper to be well within its time. */
enum { BATCH_SIZE = 64 * 1024 };

enum { MOST_BATCHES = 4 };

struct gap {
	size_t position;
	const struct tracepoint *format;
	size_t start, size; /* of its raw data among the samples */
	bool is_for_helper;
};

/* Each has a helper of its own, as the library takes twice as long as all the rest. */
struct batch {
	struct tracepoint_helper helper;
	ARRAY(struct gap) gaps;
	struct buffer samples, text;
	bool was_asked;
	unsigned deaths_when_asked;
};

struct tracepoint_text {
	struct session *session;
	struct batch batches[MOST_BATCHES];
	size_t batch_count, filling; /* those after that one, in a circle, are under way */
	struct buffer request, answers;
	struct map fatal_formats;
	unsigned deaths;
	bool has_told_of_missing_format;
};

static const char *name_kernel_function(void *context, uint64_t *address)
{
	struct session *session = context;
	const struct sample in_kernel = { .misc = PERF_RECORD_MISC_KERNEL, .ip = *address };
	struct frame_list names = locations_names(
		session->locations, locations_of_sample(session->locations, &in_kernel, NULL));
	const struct frame *frame = &names.frames[names.count - 1];

	*address -= frame->symbol_offset;
	return frame->function;
}

struct tracepoint_text *tracepoint_text_new(struct session *session)
{
	struct tracepoint_text *trace = allocate_zeroed(1, sizeof *trace);

	trace->session = session;
	trace->batch_count = size_min(usable_cpus() + 1, MOST_BATCHES);
	for (size_t i = 0; i < trace->batch_count; i++)
		trace->batches[i].helper =
			(struct tracepoint_helper){ .tracing = &session->recording->tracing,
						    .name_function = name_kernel_function,
						    .context = session };
	return trace;
}

static bool has_all_fields(const struct tracepoint *format, struct cursor raw)
{
	for (size_t i = 0; i < format->field_count; i++)
		if (tracepoint_field_bytes(&format->fields[i], raw).overrun)
			return false;
	return true;
}

/* libtraceevent would print a probe's negative s8 or s16 as a large number. */
static bool has_narrow_negative(const struct tracepoint *format, struct cursor raw)
{
	int64_t number;

	for (size_t i = 0; i < format->field_count; i++) {
		const struct tracepoint_field *field = &format->fields[i];

		if (field->is_signed && !field->is_array && !field->is_text &&
		    field->size < sizeof(int32_t) &&
		    tracepoint_field_signed(field, raw, 0, &number) && number < 0)
			return tracepoint_find_field(format, "__probe_ip") ||
			       tracepoint_find_field(format, "__probe_func");
	}
	return false;
}

void tracepoint_text_leave_gap(struct tracepoint_text *trace, const struct buffer *text,
			       const struct sample *sample)
{
	const struct tracepoint *format =
		tracing_data_format_of(trace->session->recording, sample->event);
	struct batch *batch = &trace->batches[trace->filling];
	struct cursor raw = sample->raw;

	if (!format && raw.left && !trace->has_told_of_missing_format) {
		notify(trace->session->notices,
		       "the recording lacks the format of '%s', so its fields cannot be shown",
		       sample->event->name);
		trace->has_told_of_missing_format = true;
	}
	if (!format || !raw.left)
		return;
	array_push(&batch->gaps, (struct gap){ text->count, format, batch->samples.count, raw.left,
					       has_all_fields(format, raw) &&
						       !has_narrow_negative(format, raw) });
	buffer_add(&batch->samples, raw.at, raw.left);
}

size_t tracepoint_text_backlog(const struct tracepoint_text *trace)
{
	const struct batch *batch = &trace->batches[trace->filling];

	return batch->samples.count + batch->gaps.count * sizeof(struct gap);
}

/* About those of the gaps that are still for the helper. */
static void ask(struct tracepoint_text *trace, struct batch *batch, struct gap *gaps, size_t count)
{
	trace->request.count = 0;
	for (struct gap *gap = gaps; count; count--, gap++) {
		const struct tracepoint_request head = { gap->format->index, (uint32_t)gap->size };

		gap->is_for_helper &=
			trace->deaths < MOST_DEATHS &&
			map_get(&trace->fatal_formats, head.format_index, 0) == MAP_ABSENT;
		if (gap->is_for_helper) {
			buffer_add(&trace->request, &head, sizeof head);
			buffer_add(&trace->request, batch->samples.items + gap->start, gap->size);
		}
	}
	batch->was_asked = trace->request.count;
	batch->deaths_when_asked = trace->deaths;
	if (batch->was_asked)
		tracepoint_helper_ask(&batch->helper, cursor_over(trace->request.items,
								  trace->request.count, false));
}

static enum helper_result await(struct tracepoint_text *trace, struct batch *batch)
{
	return batch->was_asked ? tracepoint_helper_await(&batch->helper, &trace->answers)
				: HELPER_ANSWERED;
}

/* One at a time shows which format is to blame. */
static void ask_for_each(struct tracepoint_text *trace, struct batch *batch)
{
	unsigned deaths_before = batch->deaths_when_asked;

	array_for_each (gap, &batch->gaps) {
		ask(trace, batch, gap, 1);
		if (await(trace, batch) == HELPER_ANSWERED)
			continue;
		gap->is_for_helper = false;
		*map_slot(&trace->fatal_formats, gap->format->index, 0) = 1;
		trace->deaths++;
		notify(trace->session->notices,
		       "libtraceevent fails on the format of %s:%s, so %s fields are shown as NAME=VALUE",
		       gap->format->system, gap->format->name,
		       trace->deaths < MOST_DEATHS ? "its" : "all further");
	}
	trace->deaths += trace->deaths == deaths_before;
}

static void add_answer(struct buffer *out, struct arena *arena, const char *answer)
{
	size_t length = strlen(answer);

	if (answer[length - 1] == '\n') /* as some formats end */
		answer = arena_copy_text(arena, answer, length - 1);
	buffer_add_text(out, text_printable(arena, answer));
}

/* Appends its text with the gaps filled, and leaves it empty. */
static void finish_batch(struct tracepoint_text *trace, struct batch *batch, struct buffer *out)
{
	const uint8_t *text = array_reserve(&batch->text, 1);
	struct arena arena = { 0 };
	size_t copied = 0;

	if (await(trace, batch) == HELPER_DIED)
		ask_for_each(trace, batch);

	struct cursor answers = cursor_over(trace->answers.items, trace->answers.count, false);

	array_for_each (gap, &batch->gaps) {
		const char *answer = gap->is_for_helper ? cursor_string(&answers) : "";

		buffer_add(out, text + copied, gap->position - copied);
		copied = gap->position;
		if (*answer)
			add_answer(out, &arena, answer);
		else
			tracepoint_plain_add(
				out, gap->format,
				cursor_over(batch->samples.items + gap->start, gap->size, false));
	}
	buffer_add(out, text + copied, batch->text.count - copied);
	batch->text.count = batch->gaps.count = batch->samples.count = trace->answers.count = 0;
	batch->was_asked = false;
	arena_free(&arena);
}

static size_t next_batch(const struct tracepoint_text *trace)
{
	return trace->filling + 1 < trace->batch_count ? trace->filling + 1 : 0;
}

void tracepoint_text_fill_gaps_later(struct tracepoint_text *trace, struct buffer *text)
{
	struct batch *batch = &trace->batches[trace->filling];

	buffer_move(&batch->text, text);
	ask(trace, batch, batch->gaps.items, batch->gaps.count);
	trace->filling = next_batch(trace);
	finish_batch(trace, &trace->batches[trace->filling], text);
}

/* It comes round to the same batch, so that a little text needs only one helper. */
void tracepoint_text_fill_gaps(struct tracepoint_text *trace, struct buffer *text)
{
	tracepoint_text_fill_gaps_later(trace, text);
	for (size_t i = 1; i < trace->batch_count; i++) {
		trace->filling = next_batch(trace);
		finish_batch(trace, &trace->batches[trace->filling], text);
	}
}

void tracepoint_text_free(struct tracepoint_text *trace)
{
	for (struct batch *batch = trace->batches; batch < trace->batches + trace->batch_count;
	     batch++) {
		tracepoint_helper_stop(&batch->helper);
		array_free(&batch->gaps);
		array_free(&batch->samples);
		array_free(&batch->text);
	}
	array_free(&trace->request);
	array_free(&trace->answers);
	map_free(&trace->fatal_formats);
	free(trace);
}

void tracepoint_text_of_payloads(struct session *session, const struct interner *payloads,
				 struct buffer *texts)
{
	struct tracepoint_text *trace = tracepoint_text_new(session);
	struct buffer batch = { 0 };

	array_for_each (payload, &payloads->values) {
		struct sample sample = { .raw = cursor_over(payload->bytes, payload->size, false) };

		sample.event = session->recording->events.items[cursor_u32(&sample.raw)];
		if (sample.event->attr.type == PERF_TYPE_TRACEPOINT)
			tracepoint_text_leave_gap(trace, &batch, &sample);
		else
			buffer_add_text(&batch, "N/A");
		buffer_fill(&batch, 0, 1);
		if (tracepoint_text_backlog(trace) >= BATCH_SIZE) {
			tracepoint_text_fill_gaps_later(trace, &batch);
			buffer_move(texts, &batch);
		}
	}
	tracepoint_text_fill_gaps(trace, &batch);
	buffer_move(texts, &batch);
	array_free(&batch);
	tracepoint_text_free(trace);
}

void tracepoint_text_of_raw_payloads(struct session *session, const struct interner *payloads,
				     struct buffer *texts)
{
	array_for_each (payload, &payloads->values) {
		struct cursor raw = cursor_over(payload->bytes, payload->size, false);
		const struct tracepoint *format = tracing_data_format_of(
			session->recording, session->recording->events.items[cursor_u32(&raw)]);

		if (format)
			tracepoint_plain_add(texts, format, raw);
		else
			buffer_add_text(texts, "N/A");
		buffer_fill(texts, 0, 1);
	}
}
