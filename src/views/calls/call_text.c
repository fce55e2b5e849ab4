#include "views/calls/call_text.h"

#include "base/statistics.h"
#include "views/text/duration.h"
#include "views/text/histogram.h"
#include "views/text/stack_text.h"
#include "views/tracepoint/tracepoint_plain.h"

#define TIME(ns) duration_text((ns), 2).text

static uint64_t percentile(const struct call_pairs *pairs, size_t percent)
{
	return pairs->lengths.items[(pairs->lengths.count * percent + 99) / 100 - 1];
}

static void print_left_out(FILE *out, uint64_t count, const char *what)
{
	if (count)
		fprintf(out, "# Left out: %" PRIu64 " %s\n", count, what);
}

static void print_groups(FILE *out, const struct call_pairs *pairs, uint64_t total, uint64_t most)
{
	struct tracepoint_field field = *pairs->grouped_by;
	struct buffer text = { 0 };

	/* Only its own bytes were kept. */
	field.offset = 0;
	field.storage = FIELD_IN_PLACE;
	field.size = field.is_array ? 0 : field.size;
	fprintf(out, "\n# By %s, of which there are %zu:\n#  Share %10s %10s %10s %10s  %s\n",
		field.name, pairs->groups.count, "Total", "Calls", "Mean", "Longest", field.name);
	for (size_t i = 0; i < pairs->groups.count && i < most; i++) {
		const struct call_group *group = &pairs->groups.items[i];
		const struct interned *value = &pairs->values.values.items[group->value];

		text.count = 0;
		tracepoint_plain_add_value(&text, &field,
					   cursor_over(value->bytes, value->size, false));
		fprintf(out, "%7.2f%% %10s %10" PRIu64 " %10s %10s  %s\n",
			percent_of(group->total, total), TIME(group->total), group->count,
			TIME(group->total / group->count), TIME(group->longest),
			buffer_text(&text));
	}
	array_free(&text);
}

static void add_fields(struct buffer *out, const struct tracepoint *format,
		       const struct buffer *raw, const char *before)
{
	for (size_t i = 0; format && i < format->field_count; i++) {
		const struct tracepoint_field *field = &format->fields[i];
		const char *quote = field->is_text ? "\"" : "";

		if (text_starts_with(field->name, "common_") || text_starts_with(field->name, "__"))
			continue;
		buffer_format(out, "%s %s=%s", before, field->name, quote);
		tracepoint_plain_add_value(out, field, cursor_over(raw->items, raw->count, false));
		buffer_add_text(out, quote);
		before = "";
	}
}

static void print_slowest(FILE *out, const struct call_pairs *pairs)
{
	struct buffer text = { 0 };

	fputs("\n# The slowest:\n", out);
	array_for_each (call, &pairs->slowest) {
		const struct interned *stack = &pairs->stacks.values.items[call->stack];

		text.count = 0;
		add_fields(&text, pairs->entry_format, &call->entry_raw, " ");
		add_fields(&text, pairs->exit_format, &call->exit_raw, "  ->");
		buffer_add_text(&text, "\n");
		stack_text_add_lines(&text, pairs->session,
				     (struct stack){ stack->bytes, stack->size / sizeof(uint32_t) },
				     pairs->session->max_stack, "              ");
		fprintf(out, "%10s  %s %d at %" PRIu64 ".%06" PRIu64 "%s", TIME(call->length),
			call->comm, call->thread->tid, call->start / NS_PER_SECOND,
			call->start % NS_PER_SECOND / 1000, buffer_text(&text));
	}
	array_free(&text);
}

void call_text_print(FILE *out, const struct call_pairs *pairs, uint64_t most_groups)
{
	struct histogram histogram = { 0 };
	uint64_t total = 0;

	array_for_each (length, &pairs->lengths) {
		histogram_add(&histogram, *length);
		total += *length;
	}
	fprintf(out, "# %zu calls from %s to %s\n", pairs->lengths.count, pairs->entry->name,
		pairs->exit->name);
	print_left_out(out, pairs->without_exit, "entries without an exit");
	print_left_out(out, pairs->without_entry, "exits without an entry");
	print_left_out(out, pairs->unsure, "calls during which samples were lost");
	if (!pairs->lengths.count)
		return;
	fprintf(out, "# %10s %10s %10s %10s %10s %10s\n  %10s %10s %10s %10s %10s %10s\n\n",
		"Total", "Mean", "Median", "90%", "99%", "Longest", TIME(total),
		TIME(total / pairs->lengths.count), TIME(percentile(pairs, 50)),
		TIME(percentile(pairs, 90)), TIME(percentile(pairs, 99)),
		TIME(percentile(pairs, 100)));
	histogram_print(out, &histogram);
	if (pairs->grouped_by)
		print_groups(out, pairs, total, most_groups);
	if (pairs->slowest.count)
		print_slowest(out, pairs);
}
