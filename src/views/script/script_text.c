#include "views/script/script_text.h"

#include "views/tracepoint/tracepoint_text.h"

enum { FLUSH_AT = 64 * 1024 };

struct printer {
	struct session *session;
	const struct script_layout *layout;
	ARRAY(struct event_fields) fields_by_event;
	int event_name_width;
	struct buffer text;
	struct tracepoint_text *trace;
	struct script_frames frames;
};

static void add_sample(struct printer *printer, const struct resolved_sample *resolved)
{
	const struct event *event = resolved->sample.event;
	const struct event_fields *fields = &printer->fields_by_event.items[event->index];
	const struct field_input input = {
		.resolved = resolved,
		.effects = fields->effects,
		.has_stack = (fields->effects & SHOWS_CODE) && event_has_stacks(event) &&
			     !printer->layout->hide_stacks,
		.nanoseconds = printer->layout->nanoseconds,
		.event_name_width = printer->event_name_width,
		.frames = &printer->frames,
		.trace = printer->trace,
	};

	array_for_each (field, &fields->all)
		if ((*field)->print)
			(*field)->print(&printer->text, &input);
	if (fields->all.count)
		buffer_add_text(&printer->text, "\n");
}

/* A pipe can announce events at any time. */
static bool learn_new_events(struct printer *printer, struct error *error)
{
	const struct recording *recording = printer->session->recording;

	array_reserve(&printer->fields_by_event, recording->events.count);
	if (printer->fields_by_event.count == recording->events.count)
		return true;

	bool has_branches = recording_has_field(recording, PERF_SAMPLE_BRANCH_STACK);

	while (printer->fields_by_event.count < recording->events.count) {
		const struct event *event = recording->events.items[printer->fields_by_event.count];
		bool is_dummy = attr_is_software(&event->attr, PERF_COUNT_SW_DUMMY);

		array_push(&printer->fields_by_event, (struct event_fields){ 0 });
		if (!is_dummy && !field_choice_apply(&printer->layout->fields, event,
						     printer->layout->hide_stacks, has_branches,
						     array_last(&printer->fields_by_event), error))
			return false;
		printer->event_name_width =
			(int)size_max((size_t)printer->event_name_width, strlen(event->name));
	}
	return true;
}

static void flush(struct printer *printer, FILE *out)
{
	tracepoint_text_fill_gaps(printer->trace, &printer->text);
	if (printer->text.count)
		fwrite(printer->text.items, 1, printer->text.count, out);
	printer->text.count = 0;
}

bool script_text_print(FILE *out, struct session *session, const struct script_layout *layout,
		       struct error *error)
{
	struct printer printer = { .session = session,
				   .layout = layout,
				   .trace = tracepoint_text_new(session),
				   .frames = { session,
					       .full_source_path = layout->full_source_path } };
	/* The other end of a pipe may be a recorder that takes its time. */
	size_t flush_at = session->modified.tv_sec && !layout->shares_output ? FLUSH_AT : 0;
	enum read_result result = READ_ONE;
	struct resolved_sample resolved;

	while (!ferror(out) && (result = session_next(session, &resolved, error)) == READ_ONE) {
		if (!learn_new_events(&printer, error)) {
			result = READ_FAILED;
			break;
		}
		add_sample(&printer, &resolved);
		if (printer.text.count + tracepoint_text_backlog(printer.trace) >= flush_at)
			flush(&printer, out);
	}
	flush(&printer, out);
	array_for_each (fields, &printer.fields_by_event)
		array_free(&fields->all);
	tracepoint_text_free(printer.trace);
	array_free(&printer.fields_by_event);
	script_frames_free(&printer.frames);
	array_free(&printer.text);
	return result != READ_FAILED;
}
