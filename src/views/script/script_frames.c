#include "views/script/script_frames.h"

#include "binary/files/locate.h"

#include <inttypes.h>

enum { ADDRESS_WIDTH = 16 };

struct line {
	char *text;
	size_t length;
	uint64_t address; /* in the text. It is the same for as long as the process is */
	bool is_last;
};

enum event_class event_class_of(const struct event *event)
{
	if (event->attr.type == TYPE_SYNTHESIZED)
		return CLASS_SYNTHESIZED;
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

static const char *path_of(const struct script_frames *printer, struct binary *binary)
{
	const struct elf_file *vmlinux =
		binary && printer->shows_kernel_path && binary_is_in_kernel(binary)
			? locate_part(binary, PART_SYMBOLS)
			: NULL;

	return vmlinux ? vmlinux->path : binary ? binary->long_name : "[unknown]";
}

static void add_binary(const struct script_frames *printer, struct buffer *out,
		       const struct location *location, unsigned effects)
{
	buffer_format(out, " (%s", path_of(printer, location->binary));
	if ((effects & SHOWS_BINARY_OFFSET) && location->binary &&
	    binary_has_file_offsets(location->binary))
		buffer_format(out, "+0x%" PRIx64, location_shown_offset(location));
	buffer_add_text(out, ")");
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
		add_binary(printer, out, location, effects);
	if (effects & SHOWS_LINE)
		add_source_line(printer, out, location, frame);
	if (frame->inlined)
		buffer_add_text(out, " (inlined)");
}

/* As "%16" PRIx64, which would take most of the time. */
static void write_address(char *text, uint64_t address)
{
	char *digit = text + ADDRESS_WIDTH;

	memset(text, ' ', ADDRESS_WIDTH);
	do
		*--digit = "0123456789abcdef"[address % 16];
	while (address /= 16);
}

/* Returns whether the stack goes on. */
static bool add_stack_frame(struct script_frames *printer, struct buffer *out, struct frame_ref ref,
			    uint64_t address, enum event_class kind, unsigned effects)
{
	const struct location *location = &printer->session->locations->all.items[ref.location];

	array_grow_zeroed(&printer->lines[kind], ref.location + (size_t)1);

	struct line **lines = &printer->lines[kind].items[ref.location];

	if (!*lines) {
		size_t size = location->names.count * sizeof **lines;

		*lines = memset(arena_allocate(&printer->arena, size), 0, size);
	}

	struct line *line = &(*lines)[ref.depth];

	if (!line->text) {
		const struct frame *frame = &location->names.frames[ref.depth];
		size_t start = out->count;

		buffer_format(out, "\t%16" PRIx64, address);
		add_names(printer, out, location, frame, effects);
		buffer_add_text(out, "\n");
		line->length = out->count - start;
		line->text = arena_copy(&printer->arena, out->items + start, line->length);
		line->address = address;
		line->is_last =
			frame->function && interner_find(printer->last_functions, frame->function,
							 strlen(frame->function)) != MAP_ABSENT;
		return !line->is_last;
	}
	if (line->address != address)
		write_address(line->text + 1, line->address = address);
	buffer_add(out, line->text, line->length);
	return !line->is_last;
}

void script_frames_add_stack(struct script_frames *printer, struct buffer *out,
			     const struct resolved_sample *resolved, unsigned effects)
{
	const uint64_t *addresses = session_frames(printer->session, resolved, &printer->frames);

	buffer_add_text(out, "\n");
	array_for_each (frame, &printer->frames) {
		if (!add_stack_frame(printer, out, *frame, *addresses++,
				     event_class_of(resolved->sample.event), effects))
			break;
	}
}

/* On one line, it is the function with the symbol and the line that the address itself has. */
static void add_place(struct script_frames *printer, struct buffer *out, uint32_t id,
		      uint64_t address, enum event_class kind, unsigned effects)
{
	struct locations *locations = printer->session->locations;

	buffer_add_text(out, " ");
	write_address((char *)array_extend(out, ADDRESS_WIDTH), address);
	array_grow_zeroed(&printer->places[kind], id + (size_t)1);
	if (printer->places[kind].items[id]) {
		buffer_add_text(out, printer->places[kind].items[id]);
		return;
	}

	struct frame_list names = locations_names(locations, id);
	struct frame frame = names.frames[names.count - 1];
	const size_t start = out->count;

	frame.file = names.frames->file;
	frame.line = names.frames->line;
	add_names(printer, out, &locations->all.items[id], &frame, effects);
	printer->places[kind].items[id] =
		arena_copy_string(&printer->arena, buffer_text(out) + start);
}

void script_frames_add_place(struct script_frames *printer, struct buffer *out,
			     const struct resolved_sample *resolved, unsigned effects)
{
	add_place(printer, out, resolved->location, resolved->sample.ip,
		  event_class_of(resolved->sample.event), effects);
}

void script_frames_add_target(struct script_frames *printer, struct buffer *out,
			      const struct resolved_sample *resolved, unsigned effects)
{
	const struct sample *sample = &resolved->sample;
	uint32_t id = locations_of_branch(printer->session->locations, resolved->thread->process,
					  sample->address, NOT_A_BRANCH);

	buffer_add_text(out, " =>");
	add_place(printer, out, id, sample->address, event_class_of(sample->event), effects);
}

static void add_branch_end(struct script_frames *printer, struct buffer *out,
			   const struct process *process, uint64_t address, unsigned effects)
{
	struct locations *locations = printer->session->locations;

	if (effects & SHOWS_BRANCH_ADDRESSES) {
		buffer_add_text(out, "0x");
		buffer_add_hex(out, address);
		if (!(effects & SHOWS_BINARY))
			return;
	}

	uint32_t id = locations_of_branch(locations, process, address, NOT_A_BRANCH);

	if (effects & SHOWS_BRANCH_SYMBOLS) {
		struct frame_list names = locations_names(locations, id);
		const struct frame *frame = &names.frames[names.count - 1];

		if (frame->function)
			buffer_format(out, "%s+0x%" PRIx64, frame->function, frame->symbol_offset);
		else
			buffer_add_text(out, "[unknown]");
	} else if (!(effects & SHOWS_BRANCH_ADDRESSES)) {
		buffer_format(out, "0x%" PRIx64, locations->all.items[id].offset);
	}
	if (effects & SHOWS_BINARY)
		add_binary(printer, out, &locations->all.items[id], effects);
}

void script_frames_add_branches(struct script_frames *printer, struct buffer *out,
				const struct resolved_sample *resolved, unsigned effects)
{
	static const char *const speculations[] = { "-", "SPEC_WRONG_PATH", "NON_SPEC_CORRECT_PATH",
						    "SPEC_CORRECT_PATH" };

	for (struct cursor branches = resolved->sample.branches; branches.left;) {
		struct branch branch = branch_next(&branches);

		if (!(effects & SHOWS_BRANCH_SYMBOLS))
			buffer_add_text(out, " ");
		add_branch_end(printer, out, resolved->thread->process, branch.from, effects);
		buffer_add_text(out, "/");
		add_branch_end(printer, out, resolved->thread->process, branch.to, effects);
		buffer_format(out, "/%c/%c/%c/%u/%s/%s ",
			      branch.predicted	    ? 'P'
			      : branch.mispredicted ? 'M'
						    : '-',
			      branch.in_transaction ? 'X' : '-', branch.aborted ? 'A' : '-',
			      branch.cycles, branch_type_name(branch.type),
			      speculations[branch.speculation]);
	}
}

void script_frames_free(struct script_frames *printer)
{
	for (size_t kind = 0; kind < CLASS_COUNT; kind++) {
		array_free(&printer->lines[kind]);
		array_free(&printer->places[kind]);
	}
	array_free(&printer->frames);
	arena_free(&printer->arena);
}
