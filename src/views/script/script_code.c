#include "views/script/script_code.h"

#include <inttypes.h>

enum { LONGEST_BLOCK = 16 * 1024, BYTES_WIDTH = 30 };

const struct listed_instruction *script_code_at(struct script_code *code, uint32_t location)
{
	const struct location *place = &code->session->locations->all.items[location];

	return place->kind == FRAME_NATIVE &&
			       listing_make_one(&code->listing, place->binary, place->offset)
		       ? code->listing.instructions.items
		       : NULL;
}

void script_code_add_bytes(struct buffer *out, const struct listed_instruction *instruction)
{
	buffer_add_text(out, "insn:");
	for (uint32_t i = 0; i < instruction->size; i++)
		buffer_format(out, " %02x", instruction->bytes[i]);
}

struct block_printer {
	struct script_code *code;
	struct buffer *out;
	const struct resolved_sample *resolved;
	unsigned effects;
	const char *function; /* of the latest instruction */
	uint64_t instructions, cycles; /* since the last branch that had cycles, and in all */
};

/* Starts its line, and returns its size, or 0 if it is not known. */
static uint32_t add_instruction(struct block_printer *printer, uint64_t address)
{
	struct locations *locations = printer->code->session->locations;
	uint32_t id = locations_of_branch(locations, printer->resolved->thread->process, address,
					  NOT_A_BRANCH);
	const struct listed_instruction *instruction = script_code_at(printer->code, id);
	struct frame_list names = locations_names(locations, id);
	const struct frame *frame = &names.frames[names.count - 1];
	struct buffer *out = printer->out;

	if (frame->function && frame->function != printer->function)
		buffer_format(out,
			      frame->symbol_offset ? "\t%s+%" PRIu64 ":\n" : "\t%s%.0" PRIu64 ":\n",
			      frame->function, frame->symbol_offset);
	printer->function = frame->function;
	buffer_format(out, "\t%016" PRIx64 "\t", address);
	if (!instruction) {
		buffer_add_text(out, "(its code is not known)\n");
		return 0;
	}

	size_t end = out->count + BYTES_WIDTH;

	if (printer->effects & SHOWS_DISASSEMBLY)
		buffer_format(out, "%s %s", instruction->mnemonic, instruction->operands);
	else
		script_code_add_bytes(out, instruction);
	buffer_fill(out, ' ', end - size_min(out->count, end));
	if (printer->effects & SHOWS_LENGTHS)
		buffer_format(out, "\tilen: %u", instruction->size);
	printer->instructions++;
	return instruction->size;
}

/* Each event that has such a counter is a letter, which is there as often as that has counted. */
static void add_counters(const struct block_printer *printer, uint64_t counters)
{
	const struct recording *recording = printer->code->session->recording;
	unsigned bits = recording->branch_counter_bits;
	char letter = 'A';

	buffer_add_text(printer->out, "br_cntr: ");
	array_for_each (event, &recording->events)
		if ((*event)->attr.branch_sample_type & BRANCH_COUNTERS) {
			buffer_fill(printer->out, letter, (size_t)(counters & ((1U << bits) - 1)));
			counters >>= bits;
			if (letter < 'Z')
				letter++;
		}
	buffer_add_text(printer->out, "\t");
}

static void end_branch(struct block_printer *printer, const struct branch *branch,
		       uint64_t counters)
{
	struct buffer *out = printer->out;

	buffer_add_text(out, "\t");
	if (printer->effects & SHOWS_BRANCH_COUNTERS)
		add_counters(printer, counters);
	buffer_format(out, "#%s%s%s%s", branch->predicted ? " PRED" : "",
		      branch->mispredicted ? " MISPRED" : "", branch->in_transaction ? " INTX" : "",
		      branch->aborted ? " ABORT" : "");
	if (branch->cycles) {
		printer->cycles += branch->cycles;
		buffer_format(out, " %u cycles [%" PRIu64 "]", branch->cycles, printer->cycles);
		if (printer->instructions > 1)
			buffer_format(out, " %.2f IPC",
				      (double)printer->instructions / branch->cycles);
	}
	printer->instructions = 0;
	buffer_add_text(out, "\n");
}

/* Leaves the line of the instruction at `last` open. Fails if the code does not lead there. */
static bool add_block(struct block_printer *printer, uint64_t first, uint64_t last)
{
	uint32_t size = 0;

	for (uint64_t address = first;
	     last - address < LONGEST_BLOCK && (size = add_instruction(printer, address));
	     address += size) {
		if (address == last)
			return true;
		buffer_add_text(printer->out, "\n");
	}
	if (size || last - first >= LONGEST_BLOCK)
		buffer_format(printer->out,
			      "\t(the code from %" PRIx64 " does not lead to %" PRIx64 ")\n", first,
			      last);
	return false;
}

void script_code_add_blocks(struct script_code *code, struct buffer *out,
			    const struct resolved_sample *resolved, unsigned effects)
{
	const struct sample *sample = &resolved->sample;
	struct block_printer printer = { code, out, resolved, .effects = effects };
	size_t count = branch_count(sample->branches);
	uint64_t start = 0;

	if (count)
		buffer_add_text(out, "\n");
	for (size_t i = code->most_blocks && code->most_blocks < count
				? (size_t)code->most_blocks + 1
				: count;
	     i--;) {
		struct cursor entry =
			cursor_slice(sample->branches, i * sizeof(struct perf_branch_entry),
				     sizeof(struct perf_branch_entry));
		struct branch branch = branch_next(&entry);
		struct cursor counters =
			effects & SHOWS_BRANCH_COUNTERS
				? cursor_slice(sample_branch_counters(sample), i * sizeof(uint64_t),
					       sizeof(uint64_t))
				: (struct cursor){ 0 };

		if (!branch_is_empty(&branch) &&
		    add_block(&printer, start ? start : branch.from, branch.from))
			end_branch(&printer, &branch, cursor_u64(&counters));
		start = branch.to;
	}
	if (start && sample->ip - start < LONGEST_BLOCK && add_block(&printer, start, sample->ip))
		buffer_add_text(out, "\n");
}

void script_code_add_source(struct script_code *code, struct buffer *out, uint32_t location)
{
	const struct frame *frame = locations_lines(code->session->locations, location).frames;
	size_t start = out->count;

	if (!frame->file || (frame->file == code->latest_file && frame->line == code->latest_line))
		return;
	code->latest_file = frame->file;
	code->latest_line = frame->line;
	buffer_format(out, "\n|%-8u ", frame->line);
	if (!source_files_add_whole_line(&code->sources, frame->file, frame->line, UINT64_MAX, out))
		out->count = start;
}

void script_code_free(struct script_code *code)
{
	listing_free(&code->listing);
	source_files_free(&code->sources);
}
