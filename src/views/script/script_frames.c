#include "views/script/script_frames.h"

#include <inttypes.h>

struct line {
	const char *text;
	size_t length;
};

enum event_class event_class_of(const struct event *event)
{
	if (event->attr.type == PERF_TYPE_TRACEPOINT)
		return CLASS_TRACEPOINT;
	return event->attr.type == PERF_TYPE_SOFTWARE ? CLASS_SOFTWARE : CLASS_HARDWARE;
}

static void add_source_line(struct script_frames *printer, struct buffer *out,
			    const struct location *location, const struct frame *frame)
{
	if (frame->file)
		buffer_format(out, "\n  %s:%u",
			      printer->full_source_path ? frame->file : text_base_name(frame->file),
			      frame->line);
	else if (location->binary)
		buffer_format(out, "\n  %s[%" PRIx64 "]", location->binary->short_name,
			      location_shown_offset(location));
}

/* What follows the address. */
static void add_names(struct script_frames *printer, struct buffer *out,
		      const struct location *location, const struct frame *frame, unsigned effects)
{
	if ((effects & SHOWS_SYMBOL) || location_is_cut(location))
		buffer_format(out, " %s", frame->function ? frame->function : "[unknown]");
	if ((effects & SHOWS_SYMBOL) && (effects & SHOWS_OFFSET) && frame->function &&
	    !location_is_cut(location))
		buffer_format(out, "+0x%" PRIx64,
			      frame->symbol_offset + location->is_return_address);
	if ((effects & SHOWS_BINARY) && !frame->inlined)
		buffer_format(out, " (%s)",
			      location->binary ? location->binary->long_name : "[unknown]");
	if (effects & SHOWS_LINE)
		add_source_line(printer, out, location, frame);
	if (frame->inlined)
		buffer_add_text(out, " (inlined)");
}

static void add_stack_frame(struct script_frames *printer, struct buffer *out, struct frame_ref ref,
			    enum event_class kind, unsigned effects)
{
	const struct location *location = &printer->session->locations->all.items[ref.location];

	array_grow_zeroed(&printer->lines[kind], ref.location + (size_t)1);

	struct line **lines = &printer->lines[kind].items[ref.location];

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
	add_names(printer, out, location, &location->names.frames[ref.depth], effects);
	buffer_add_text(out, "\n");
	line->length = out->count - start;
	line->text = arena_copy(&printer->arena, out->items + start, line->length);
}

void script_frames_add_stack(struct script_frames *printer, struct buffer *out,
			     const struct resolved_sample *resolved, unsigned effects)
{
	struct session *session = printer->session;

	locations_expand(session->locations, session_stack(session, resolved), session->max_stack,
			 &printer->frames);
	buffer_add_text(out, "\n");
	array_for_each (frame, &printer->frames)
		add_stack_frame(printer, out, *frame, event_class_of(resolved->sample.event),
				effects);
}

/* On one line, it is the function with the symbol and the line that the address itself has. */
void script_frames_add_place(struct script_frames *printer, struct buffer *out,
			     const struct resolved_sample *resolved, unsigned effects)
{
	struct locations *locations = printer->session->locations;
	struct frame_list names = locations_names(locations, resolved->location);
	struct frame frame = names.frames[names.count - 1];

	frame.file = names.frames->file;
	frame.line = names.frames->line;
	buffer_format(out, " %16" PRIx64, resolved->sample.ip);
	add_names(printer, out, &locations->all.items[resolved->location], &frame, effects);
}

static void add_branch_end(struct script_frames *printer, struct buffer *out,
			   const struct process *process, uint64_t address, unsigned effects)
{
	struct locations *locations = printer->session->locations;

	if (effects & SHOWS_BRANCH_ADDRESSES)
		buffer_format(out, "0x%" PRIx64, address);
	if ((effects & SHOWS_BRANCH_ADDRESSES) && !(effects & SHOWS_BINARY))
		return;

	uint32_t id = locations_of_branch(locations, process, address, NOT_A_BRANCH);
	const struct binary *binary = locations->all.items[id].binary;

	if (!(effects & SHOWS_BRANCH_ADDRESSES)) {
		struct frame_list names = locations_names(locations, id);
		const struct frame *frame = &names.frames[names.count - 1];

		if (frame->function)
			buffer_format(out, "%s+0x%" PRIx64, frame->function, frame->symbol_offset);
		else
			buffer_add_text(out, "[unknown]");
	}
	if (effects & SHOWS_BINARY)
		buffer_format(out, "(%s)", binary ? binary->long_name : "[unknown]");
}

void script_frames_add_branches(struct script_frames *printer, struct buffer *out,
				const struct resolved_sample *resolved, unsigned effects)
{
	for (struct cursor branches = resolved->sample.branches; branches.left;) {
		struct branch branch = branch_next(&branches);

		if (effects & SHOWS_BRANCH_ADDRESSES)
			buffer_add_text(out, " ");
		add_branch_end(printer, out, resolved->thread->process, branch.from, effects);
		buffer_add_text(out, "/");
		add_branch_end(printer, out, resolved->thread->process, branch.to, effects);
		buffer_format(out, "/%c/%c/%c/%u/%s ",
			      branch.predicted	    ? 'P'
			      : branch.mispredicted ? 'M'
						    : '-',
			      branch.in_transaction ? 'X' : '-', branch.aborted ? 'A' : '-',
			      branch.cycles, branch_type_name(branch.type));
	}
}

void script_frames_free(struct script_frames *printer)
{
	for (size_t kind = 0; kind < CLASS_COUNT; kind++)
		array_free(&printer->lines[kind]);
	array_free(&printer->frames);
	arena_free(&printer->arena);
}
