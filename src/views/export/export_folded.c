/* A line for each stack: the command, the frames from the root, and a count. */
#include "analysis/profile/frame_names.h"
#include "views/export/export.h"
#include "views/text/folded.h"

struct folded_line {
	const char *text;
	uint64_t count;
};

static int compare_lines(const void *left, const void *right)
{
	const struct folded_line *a = left, *b = right;

	return strcmp(a->text, b->text);
}

void export_folded(struct buffer *out, struct stack_table *table, bool counts_periods)
{
	ARRAY(struct folded_line) lines = { 0 };
	struct interner texts = { 0 };
	struct buffer line = { 0 };

	array_for_each (entry, &table->shown) {
		const struct frame_refs *frames = stack_table_frames(table, *entry);
		struct weight weight = table->tally.entries.items[*entry].weight;
		struct arena arena = { 0 };

		if (!weight.period && !weight.samples)
			continue;
		line.count = 0;
		folded_add_name(&line, stack_table_context(table, *entry)->comm);
		for (size_t i = frames->count; i--;) {
			buffer_add_text(&line, ";");
			folded_add_name(&line, name_frame(table->session->locations,
							  frames->items[i], &arena)
						       .function_or_binary);
		}

		uint32_t index = intern(&texts, line.items, line.count);

		if (index >= lines.count)
			array_push(&lines,
				   (struct folded_line){ texts.values.items[index].bytes, 0 });

		/* The number of a heap's samples says nothing, as its interval changes. */
		bool is_of_heap =
			event_is_of_heap(table->session->recording->events
						 .items[stack_table_context(table, *entry)->event]);

		lines.items[index].count +=
			counts_periods || is_of_heap ? weight.period : weight.samples;
		arena_free(&arena);
	}
	array_sort(&lines, compare_lines);
	array_for_each (folded, &lines) {
		buffer_add_text(out, folded->text);
		buffer_add_text(out, " ");
		buffer_add_decimal(out, folded->count, 0);
		buffer_add_text(out, "\n");
	}
	array_free(&lines);
	array_free(&line);
	interner_free(&texts);
}
