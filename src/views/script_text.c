#include "views/script_text.h"

#include "base/clock.h"
#include "base/text.h"
#include "views/trace_text.h"

#include <inttypes.h>

enum { FLUSH_AT = 64 * 1024 };

struct line {
	const char *text;
	size_t length;
};

struct printer {
	struct session *session;
	const struct script_layout *layout;
	ARRAY(unsigned) fields_by_event;
	int event_name_width;
	struct buffer text;
	struct trace_text *trace;
	struct frame_refs frames;
	/* Each frame's line is put together once: by class of event, location, then depth. */
	ARRAY(struct line *) lines[CLASS_COUNT];
	struct arena arena;
};

static void add_misc(struct buffer *out, uint16_t misc)
{
	static const char *const modes[PERF_RECORD_MISC_CPUMODE_MASK + 1] = { "",  "K", "U", "H",
									      "G", "g", "",  "" };

	buffer_format(out, "%-6s", modes[misc & PERF_RECORD_MISC_CPUMODE_MASK]);
}

static void add_heading(struct printer *printer, const struct resolved_sample *resolved,
			unsigned fields, bool has_stack)
{
	const struct sample *sample = &resolved->sample;
	struct buffer *out = &printer->text;
	bool in_ns = printer->layout->nanoseconds;

	if (fields & FIELD_COMM)
		buffer_format(out, "%*s ", has_stack ? 0 : 16, resolved->thread->comm);
	if ((fields & FIELD_PID) && (fields & FIELD_TID))
		buffer_format(out, "%5d/%-5d ", sample->pid, sample->tid);
	else if (fields & (FIELD_PID | FIELD_TID))
		buffer_format(out, "%5d ", fields & FIELD_PID ? sample->pid : sample->tid);
	if (fields & FIELD_CPU)
		buffer_format(out, "[%03d] ", sample->cpu);
	if (fields & FIELD_MISC)
		add_misc(out, sample->misc);
	if (fields & FIELD_TIME)
		buffer_format(out, "%5" PRIu64 ".%0*" PRIu64 ": ", sample->time / NS_PER_SECOND,
			      in_ns ? 9 : 6, sample->time % NS_PER_SECOND / (in_ns ? 1 : 1000));
	if (fields & FIELD_PERIOD)
		buffer_format(out, "%10" PRIu64 " ", sample->period);
	if (fields & FIELD_EVENT)
		buffer_format(out, "%*s: ", printer->event_name_width, sample->event->name);
	if (fields & FIELD_TRACE)
		trace_text_leave_gap(printer->trace, out, sample);
	if (fields & FIELD_ADDR)
		buffer_format(out, "%16" PRIx64, sample->address);
}

static void add_source_line(struct printer *printer, const struct location *location,
			    const struct frame *frame)
{
	if (frame->file)
		buffer_format(&printer->text, "\n  %s:%u",
			      printer->layout->full_source_path ? frame->file
								: text_base_name(frame->file),
			      frame->line);
	else if (location->binary)
		buffer_format(&printer->text, "\n  %s[%" PRIx64 "]", location->binary->short_name,
			      location_shown_offset(location));
}

/* What follows the address. */
static void add_names(struct printer *printer, const struct location *location,
		      const struct frame *frame, unsigned fields)
{
	struct buffer *out = &printer->text;

	if ((fields & FIELD_SYM) || location->is_cut)
		buffer_format(out, " %s", frame->function ? frame->function : "[unknown]");
	if ((fields & FIELD_SYM) && (fields & FIELD_SYMOFF) && frame->function && !location->is_cut)
		buffer_format(out, "+0x%" PRIx64,
			      frame->symbol_offset + location->is_return_address);
	if ((fields & FIELD_DSO) && !frame->inlined)
		buffer_format(out, " (%s)",
			      location->binary ? location->binary->long_name : "[unknown]");
	if (fields & FIELD_SRCLINE)
		add_source_line(printer, location, frame);
	if (frame->inlined)
		buffer_add_text(out, " (inlined)");
}

static void add_stack_frame(struct printer *printer, struct frame_ref ref, enum event_class class,
			    unsigned fields)
{
	const struct location *location = &printer->session->locations->all.items[ref.location];
	struct buffer *out = &printer->text;

	array_grow_zeroed(&printer->lines[class], ref.location + (size_t)1);

	struct line **lines = &printer->lines[class].items[ref.location];

	if (!*lines) {
		size_t size = location->names.count * sizeof **lines;

		*lines = memset(arena_allocate(&printer->arena, size), 0, size);
	}

	struct line *line = &(*lines)[ref.depth];

	if (line->text) {
		buffer_add(out, line->text, line->length);
		return;
	}

	size_t start = out->count;

	buffer_format(out, "\t%16" PRIx64, location_shown_offset(location));
	add_names(printer, location, &location->names.frames[ref.depth], fields);
	buffer_add_text(out, "\n");
	line->length = out->count - start;
	line->text = arena_copy(&printer->arena, out->items + start, line->length);
}

static void add_stack(struct printer *printer, const struct resolved_sample *resolved,
		      unsigned fields)
{
	struct session *session = printer->session;

	locations_expand(session->locations, session_stack(session, resolved), session->max_stack,
			 &printer->frames);
	buffer_add_text(&printer->text, "\n");
	array_for_each (frame, &printer->frames)
		add_stack_frame(printer, *frame, event_class_of(resolved->sample.event), fields);
}

/* On one line, it is the function with the symbol and the line that the address itself has. */
static void add_sampled_place(struct printer *printer, const struct resolved_sample *resolved,
			      unsigned fields)
{
	struct locations *locations = printer->session->locations;
	struct frame_list names = locations_names(locations, resolved->location);
	struct frame frame = names.frames[names.count - 1];

	frame.file = names.frames->file;
	frame.line = names.frames->line;
	buffer_format(&printer->text, " %16" PRIx64, resolved->sample.ip);
	add_names(printer, &locations->all.items[resolved->location], &frame, fields);
}

static void add_branch_end(struct printer *printer, const struct process *process, uint64_t address,
			   unsigned fields)
{
	struct locations *locations = printer->session->locations;
	struct buffer *out = &printer->text;

	if (fields & FIELD_BRSTACK)
		buffer_format(out, "0x%" PRIx64, address);
	if ((fields & FIELD_BRSTACK) && !(fields & FIELD_DSO))
		return;

	uint32_t id = locations_of_branch(locations, process, address, NOT_A_BRANCH);
	const struct binary *binary = locations->all.items[id].binary;

	if (!(fields & FIELD_BRSTACK)) {
		struct frame_list names = locations_names(locations, id);
		const struct frame *frame = &names.frames[names.count - 1];

		if (frame->function)
			buffer_format(out, "%s+0x%" PRIx64, frame->function, frame->symbol_offset);
		else
			buffer_add_text(out, "[unknown]");
	}
	if (fields & FIELD_DSO)
		buffer_format(out, "(%s)", binary ? binary->long_name : "[unknown]");
}

/* As in perf, brstack wins over brstacksym. */
static void add_branches(struct printer *printer, const struct resolved_sample *resolved,
			 unsigned fields)
{
	struct buffer *out = &printer->text;

	for (struct cursor branches = resolved->sample.branches; branches.left;) {
		struct branch branch = branch_next(&branches);

		if (fields & FIELD_BRSTACK)
			buffer_add_text(out, " ");
		add_branch_end(printer, resolved->thread->process, branch.from, fields);
		buffer_add_text(out, "/");
		add_branch_end(printer, resolved->thread->process, branch.to, fields);
		buffer_format(out, "/%c/%c/%c/%u/%s ",
			      branch.predicted	    ? 'P'
			      : branch.mispredicted ? 'M'
						    : '-',
			      branch.in_transaction ? 'X' : '-', branch.aborted ? 'A' : '-',
			      branch.cycles, branch_type_name(branch.type));
	}
}

static void add_sample(struct printer *printer, const struct resolved_sample *resolved)
{
	const struct event *event = resolved->sample.event;
	unsigned fields = printer->fields_by_event.items[event->index];
	bool has_stack =
		(fields & FIELD_IP) && event_has_stacks(event) && !printer->layout->hide_stacks;

	if (!fields)
		return;
	add_heading(printer, resolved, fields, has_stack);
	if (has_stack)
		add_stack(printer, resolved, fields);
	else if (fields & FIELD_IP)
		add_sampled_place(printer, resolved, fields);
	if (fields & (FIELD_BRSTACK | FIELD_BRSTACKSYM))
		add_branches(printer, resolved, fields);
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
		unsigned fields = 0;
		bool is_dummy = attr_is_software(&event->attr, PERF_COUNT_SW_DUMMY);

		if (!is_dummy && !script_fields_of_event(&printer->layout->fields, event,
							 printer->layout->hide_stacks, has_branches,
							 &fields, error))
			return false;
		array_push(&printer->fields_by_event, fields);
		printer->event_name_width =
			(int)size_max((size_t)printer->event_name_width, strlen(event->name));
	}
	return true;
}

static void flush(struct printer *printer, FILE *out)
{
	trace_text_fill_gaps(printer->trace, &printer->text);
	if (printer->text.count)
		fwrite(printer->text.items, 1, printer->text.count, out);
	printer->text.count = 0;
}

bool script_text_print(FILE *out, struct session *session, const struct script_layout *layout,
		       struct error *error)
{
	struct printer printer = { .session = session,
				   .layout = layout,
				   .trace = trace_text_new(session) };
	/* The other end of a pipe may be a recorder that takes its time, and a judge may print. */
	size_t flush_at = session->modified.tv_sec && !session->judge.decide ? FLUSH_AT : 0;
	enum read_result result = READ_ONE;
	struct resolved_sample resolved;

	while (!ferror(out) &&
	       (result = session_next_shown(session, &resolved, error)) == READ_ONE) {
		if (!learn_new_events(&printer, error)) {
			result = READ_FAILED;
			break;
		}
		add_sample(&printer, &resolved);
		if (printer.text.count + trace_text_backlog(printer.trace) >= flush_at)
			flush(&printer, out);
	}
	flush(&printer, out);
	for (size_t class = 0; class < CLASS_COUNT; class ++)
		array_free(&printer.lines[class]);
	trace_text_free(printer.trace);
	array_free(&printer.fields_by_event);
	array_free(&printer.frames);
	array_free(&printer.text);
	arena_free(&printer.arena);
	return result != READ_FAILED;
}
