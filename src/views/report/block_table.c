#include "views/report/block_table.h"

#include "base/statistics.h"

#include <inttypes.h>

static int by_cycles(const void *left, const void *right)
{
	const struct timed_block *a = left, *b = right;

	return a->cycles != b->cycles ? COMPARE(b->cycles, a->cycles) : COMPARE(a->first, b->first);
}

static void add_end(struct buffer *out, struct locations *locations, uint32_t id)
{
	const struct frame *frame = locations_lines(locations, id).frames;

	if (frame->file)
		buffer_format(out, "%s:%u", text_base_name(frame->file), frame->line);
	else if (frame->function)
		buffer_format(out, "%s+%" PRIu64, frame->function, frame->symbol_offset);
	else
		buffer_format(out, "%" PRIx64, locations->all.items[id].offset);
}

void block_table_print(FILE *out, struct tally *tally, struct session *session,
		       double percent_limit)
{
	struct buffer range = { 0 };
	uint64_t total = 0;

	array_sort(&tally->blocks, by_cycles);
	array_for_each (block, &tally->blocks)
		total += block->cycles;
	fprintf(out, "# %15s  %14s  %11s  %10s  %70s  %20s\n#\n", "Sampled Cycles%",
		"Sampled Cycles", "Avg Cycles%", "Avg Cycles", "[Program Block Range]",
		"Shared Object");
	array_for_each (block, &tally->blocks) {
		uint64_t mean = block->cycles / block->runs;

		if (percent_of(block->cycles, total) < percent_limit)
			break;
		range.count = 0;
		buffer_add_text(&range, "[");
		add_end(&range, session->locations, block->first);
		buffer_add_text(&range, " -> ");
		add_end(&range, session->locations, block->last);
		fprintf(out, "  %14.2f%%  %14" PRIu64 "  %10.2f%%  %10" PRIu64 "  %69s]  %20s\n",
			percent_of(block->cycles, total), block->cycles, percent_of(mean, total),
			mean, buffer_text(&range),
			location_binary_name(&session->locations->all.items[block->first]));
	}
	array_free(&range);
}
