#include "views/annotate/annotation_text.h"

#include "base/clock.h"
#include "base/statistics.h"
#include "base/text.h"
#include "binary/files/locate.h"
#include "views/text/colours.h"

#include <inttypes.h>

const char annotation_legend[] =
	"Percent  The instruction's share of this function's samples. A sample often lands\n"
	"         just after the instruction that took the time. A line of Python, Java or\n"
	"         JavaScript also has those of the native code that it calls.\n"
	"Marks    ↓ and ↑ jump within the function, → goes to another, and ← returns.\n";
const char annotation_legend_of_cycles[] =
	"IPC      Instructions completed in each CPU cycle, over the straight run of code that\n"
	"         this one is in. Higher is better: below 1, the CPU is mostly waiting.\n"
	"Cycle    At a branch, how many cycles the run that it ends took, on average.\n";

static const int value_widths[] = { [SHOW_PERCENT] = 8, [SHOW_SAMPLES] = 8, [SHOW_PERIOD] = 13 };

static void add_line(struct annotation_lines *lines, enum line_kind kind, size_t instruction,
		     struct buffer *text)
{
	array_push(&lines->all,
		   (struct annotation_line){
			   kind, instruction,
			   arena_copy_text(&lines->texts, buffer_text(text), text->count) });
	text->count = 0;
}

static const char *mark_of(const struct annotation *annotation,
			   const struct listed_instruction *instruction)
{
	if (instruction->control == GOES_ON || instruction->control == RETURNS)
		return instruction->control == RETURNS ? "←" : " ";
	if (instruction->control == CALLS || !instruction->has_target ||
	    annotation_find(annotation, instruction->target) == SIZE_MAX)
		return "→";
	return instruction->target > instruction->offset ? "↓" : "↑";
}

static void add_bytes(struct buffer *out, const struct listed_instruction *instruction)
{
	enum { WIDTH = 22, MOST = 15 };
	size_t end = out->count + WIDTH;

	for (size_t i = 0; i < size_min(instruction->size, MOST); i++)
		buffer_format(out, "%02x ", instruction->bytes[i]);
	buffer_fill(out, ' ', end - size_min(out->count, end));
}

static void add_instruction(struct buffer *out, const struct annotation *annotation,
			    const struct listed_instruction *instruction,
			    const struct annotation_layout *layout, bool is_target)
{
	uint64_t start = annotation->function.start;
	bool stays = layout->is_compact && instruction->has_target &&
		     instruction->control == JUMPS &&
		     annotation_find(annotation, instruction->target) != SIZE_MAX;

	if (layout->is_compact && !is_target)
		buffer_fill(out, ' ', 11);
	else
		buffer_format(out, "%8" PRIx64 ":  ",
			      instruction->offset + (layout->is_compact
							     ? -start
							     : annotation->listing.to_address));
	if (layout->shows_bytes)
		add_bytes(out, instruction);
	buffer_format(out, "%s %-*s%s", mark_of(annotation, instruction),
		      *instruction->operands ? 7 : 0, instruction->mnemonic,
		      *instruction->operands ? " " : "");

	/* On other architectures, a register may come before the target. */
	const char *target_text = strrchr(instruction->operands, ' ');

	if (stays)
		buffer_format(out, "%.*s%" PRIx64,
			      target_text ? (int)(target_text + 1 - instruction->operands) : 0,
			      instruction->operands, instruction->target - start);
	else
		buffer_add_text(out, instruction->operands);
	if (!instruction->has_target || stays)
		return;

	const struct frame *target = symbolize(annotation->function.binary, instruction->target,
					       (struct name_detail){ 0 })
					     .frames;

	if (target->function && target->symbol_offset)
		buffer_format(out, " <%s+%#" PRIx64 ">", target->function, target->symbol_offset);
	else if (target->function)
		buffer_format(out, " <%s>", target->function);
}

static bool is_same_line(const struct frame *a, const struct frame *b)
{
	return a->line == b->line && a->file && b->file && text_equals(a->file, b->file);
}

static bool is_same_origin(struct frame_list a, struct frame_list b)
{
	for (size_t i = 1; a.count == b.count && i < a.count; i++)
		if (a.frames[i - 1].function != b.frames[i - 1].function ||
		    a.frames[i].line != b.frames[i].line)
			return false;
	return a.count == b.count;
}

static void add_origin(struct buffer *out, struct frame_list names)
{
	buffer_add_text(out, "in ");
	for (size_t i = 0; i < names.count; i++) {
		const struct frame *frame = &names.frames[i];

		buffer_format(out, "%s%s", i ? ", inlined in " : "",
			      frame->function ? frame->function : "[unknown]");
		if (i && frame->file)
			buffer_format(out, " (%s:%u)", text_base_name(frame->file), frame->line);
	}
}

/* Or a later time, for a copy. */
static uint64_t build_time_of(struct binary *binary)
{
	const struct elf_file *dwarf = locate_part(binary, PART_DWARF);
	const struct elf_file *file = dwarf ? dwarf : locate_part(binary, PART_CODE);

	return file ? ns_of_timespec(file->status.st_mtim) : UINT64_MAX;
}

static void make_source_lines(struct annotation_lines *lines, const struct annotation *annotation,
			      struct source_files *sources)
{
	uint64_t recorded_at = annotation->recorded_at ? annotation->recorded_at : UINT64_MAX;
	struct buffer text = { 0 };

	array_for_each (line, &annotation->listing.instructions) {
		buffer_format(&text, "%8" PRIu64 ":  ", line->offset);
		if (!sources ||
		    !source_files_add_whole_line(sources, annotation->file, (uint32_t)line->offset,
						 recorded_at, &text))
			text.count -= strlen("  ");
		add_line(lines, LINE_INSTRUCTION,
			 (size_t)(line - annotation->listing.instructions.items), &text);
	}
	array_free(&text);
}

void annotation_lines_make(struct annotation_lines *lines, const struct annotation *annotation,
			   struct source_files *sources, const struct annotation_layout *layout)
{
	const struct name_detail detail = { .inlines = true, .lines = true };
	struct frame_list before = { &(struct frame){ 0 }, 1 };
	struct buffer text = { 0 };

	sources = layout->hides_source ? NULL : sources;
	if (annotation->file) {
		make_source_lines(lines, annotation, sources);
		return;
	}

	struct map targets = { 0 };

	array_for_each (instruction, &annotation->listing.instructions)
		if (instruction->has_target && instruction->control == JUMPS)
			*map_slot(&targets, instruction->target, 0) = true;
	for (size_t i = 0; i < annotation->listing.instructions.count; i++) {
		const struct listed_instruction *instruction =
			&annotation->listing.instructions.items[i];
		struct frame_list names = sources ? symbolize(annotation->function.binary,
							      instruction->offset, detail)
						  : before;
		const struct frame *innermost = names.frames;
		bool has_moved = !is_same_origin(names, before);

		if (has_moved) {
			add_origin(&text, names);
			add_line(lines, LINE_ORIGIN, i, &text);
		}
		if (innermost->file && innermost->line &&
		    (has_moved || !is_same_line(innermost, before.frames))) {
			buffer_format(&text, "%s:%u  ",
				      layout->shows_full_paths ? innermost->file
							       : text_base_name(innermost->file),
				      innermost->line);
			if (!source_files_add_line(sources, innermost->file, innermost->line,
						   build_time_of(annotation->function.binary),
						   &text))
				text.count -= strlen("  ");
			add_line(lines, LINE_SOURCE, i, &text);
		}
		add_instruction(&text, annotation, instruction, layout,
				map_get(&targets, instruction->offset, 0) != MAP_ABSENT);
		add_line(lines, LINE_INSTRUCTION, i, &text);
		before = names;
	}
	map_free(&targets);
	array_free(&text);
}

void annotation_lines_free(struct annotation_lines *lines)
{
	array_free(&lines->all);
	arena_free(&lines->texts);
}

static double share_of(const struct annotation *annotation, struct weight weight,
		       const struct annotation_layout *layout)
{
	const struct weight *whole =
		layout->is_global ? &annotation->event_total : &annotation->function.weight;

	return layout->counts_hits ? percent_of(weight.samples, whole->samples)
				   : percent_of(weight.period, whole->period);
}

void annotation_add_numbers(struct buffer *out, const struct annotation *annotation,
			    const struct annotation_line *line,
			    const struct annotation_layout *layout)
{
	enum annotation_value value = layout->value;
	static const struct instruction_counts none;
	const struct instruction_counts *counts =
		line->kind == LINE_INSTRUCTION ? &annotation->counts[line->instruction] : &none;
	int width = value_widths[value];
	double share = share_of(annotation, counts->weight, layout);

	if (counts == &none || (layout->is_compact && !counts->weight.samples))
		buffer_fill(out, ' ', (size_t)width);
	else if (value == SHOW_PERCENT)
		buffer_format(out, "%s%*.2f%s", layout->has_colours ? colour_of_share(share) : "",
			      width, share, layout->has_colours ? COLOUR_END : "");
	else
		buffer_format(out, "%*" PRIu64, width,
			      value == SHOW_SAMPLES ? counts->weight.samples
						    : counts->weight.period);
	if (!annotation->has_cycles)
		return;
	if (counts->cycles > 0)
		buffer_format(out, " %6.2f", counts->instructions / counts->cycles);
	else
		buffer_fill(out, ' ', 7);
	if (counts->ending_runs)
		buffer_format(out, " %6.0f",
			      (double)counts->ending_cycles / (double)counts->ending_runs);
	else
		buffer_fill(out, ' ', 7);
}

void annotation_add_titles(struct buffer *out, const struct annotation *annotation,
			   enum annotation_value value)
{
	static const char *const titles[] = {
		[SHOW_PERCENT] = "Percent", [SHOW_SAMPLES] = "Samples", [SHOW_PERIOD] = "Period"
	};

	buffer_format(out, "%*s%s", value_widths[value], titles[value],
		      annotation->has_cycles ? "    IPC  Cycle" : "");
}

struct line_share {
	const char *name;
	struct weight weight;
};

static int heaviest_first(const void *left, const void *right)
{
	const struct line_share *a = left, *b = right;

	return a->weight.period != b->weight.period ? COMPARE(b->weight.period, a->weight.period)
						    : strcmp(a->name, b->name);
}

/* As in perf, a line must have over half a percent. */
static void print_hot_lines(FILE *out, const struct annotation *annotation,
			    const struct annotation_layout *layout)
{
	struct binary *binary = annotation->function.binary;
	ARRAY(struct line_share) lines = { 0 };
	struct interner names = { 0 };
	struct buffer name = { 0 };

	for (size_t i = 0; i < annotation->listing.instructions.count; i++) {
		uint64_t offset = annotation->listing.instructions.items[i].offset;
		const struct frame frame =
			annotation->file
				? (struct frame){ .file = annotation->file,
						  .line = (uint32_t)offset }
				: *symbolize(binary, offset, (struct name_detail){ true, true })
					   .frames;

		name.count = 0;
		if (frame.file)
			buffer_format(&name, "%s:%u",
				      layout->shows_full_paths ? frame.file
							       : text_base_name(frame.file),
				      frame.line);
		else
			buffer_format(&name, "%s[%" PRIx64 "]", binary->short_name, offset);

		uint32_t index = intern(&names, name.items, name.count);

		array_grow_zeroed(&lines, index + (size_t)1);
		lines.items[index].name = names.values.items[index].bytes;
		weight_add(&lines.items[index].weight, annotation->counts[i].weight);
	}
	array_sort(&lines, heaviest_first);
	fprintf(out,
		"Sorted summary for file %s\n----------------------------------------------\n\n",
		binary->long_name);
	array_for_each (line, &lines)
		if (share_of(annotation, line->weight, layout) > 0.5)
			fprintf(out, " %7.2f %s\n", share_of(annotation, line->weight, layout),
				line->name);
	fputs("\n", out);
	array_free(&lines);
	array_free(&name);
	interner_free(&names);
}

static void print_heading(FILE *out, const struct annotation *annotation, const char *event,
			  const struct annotation_layout *layout)
{
	const struct annotated_function *function = &annotation->function;
	const char *scope = layout->is_global ? "global" : "local",
		   *unit = layout->counts_hits ? "hits" : "period";
	struct buffer text = { 0 };

	annotation_add_titles(&text, annotation, layout->value);

	int width = (int)text.count;

	if (layout->is_compact) {
		fprintf(out,
			"Samples: %" PRIu64 " of event '%s', Event count (approx.): %" PRIu64
			", [percent: %s %s]\n%s() %s\n%s\n",
			function->weight.samples, event, function->weight.period, scope, unit,
			function->name, function->binary->long_name, buffer_text(&text));
		array_free(&text);
		return;
	}
	buffer_format(&text, " |\tSource code%s of %s for %s (%" PRIu64 " samples, percent: %s %s)",
		      annotation->file ? "" : " & Disassembly",
		      annotation->file		 ? annotation->file
		      : layout->shows_full_paths ? function->binary->long_name
						 : function->binary->short_name,
		      event, function->weight.samples, scope, unit);
	fprintf(out, "%s\n", buffer_text(&text));
	memset(text.items, '-', text.count);
	fprintf(out, "%s\n%*s :\n%*s : ", buffer_text(&text), width, "", width, "");
	if (!annotation->file)
		fprintf(out, "%016" PRIx64 " ", function->start + annotation->listing.to_address);
	fprintf(out, "<%s>:\n%*s : %s\n", function->name, width, "",
		annotation->file ? "    Line   Source" : " Address     Instruction");
	array_free(&text);
}

void annotation_text_print(FILE *out, const struct annotation *annotation, const char *event,
			   struct source_files *sources, const struct annotation_layout *layout)
{
	struct annotation_lines lines = { 0 };
	struct buffer text = { 0 };

	if (layout->lists_lines)
		print_hot_lines(out, annotation, layout);
	print_heading(out, annotation, event, layout);
	annotation_lines_make(&lines, annotation, sources, layout);
	array_for_each (line, &lines.all) {
		text.count = 0;
		annotation_add_numbers(&text, annotation, line, layout);
		fprintf(out, "%s%s %s\n", buffer_text(&text), layout->is_compact ? "" : " :",
			line->text);
	}
	fputs("\n", out);
	annotation_lines_free(&lines);
	array_free(&text);
}
