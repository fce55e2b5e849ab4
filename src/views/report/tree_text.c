#include "views/report/tree_text.h"

#include "base/text.h"
#include "views/text/folded.h"
#include "views/text/short_name.h"

#include <stdio.h>

enum { FLAT_MARGIN = 16 };

/* How a tree is drawn. Of a pair, the first is for a child that others follow. */
struct drawing {
	size_t margin;
	const char *levels[2], *branches[2];
	const char *before_label; /* after a child's value */
	size_t value_width;
	const char *trunk, *under_trunk, *under_child; /* what starts those frames */
	const char *spacer; /* a line above each child, or NULL */
};

/*      |
 *      |--12.34%--label
 *      |          ...        */
static const struct drawing as_perf = {
	12,	      { "|          ", "           " }, { "|--", " --" }, "--", 0, "---", "   ", "",
	"|          "
};

/*    ├ 12.34% label
 *    │        ...        */
static const struct drawing tidy = { 10, { "│ ", "  " }, { "├", "└" }, " ", 7, "",
				     "", "       ",	 NULL };

struct printer {
	struct buffer *out;
	const struct profile *profile;
	const struct graph_settings *graph;
	const struct call_node *nodes;
	const struct drawing *drawing;
	uint64_t event_period;
	size_t width; /* or 0 */
	size_t line_start;
	const char *indent; /* after the margin */
	struct buffer bars; /* that the levels above put before a line */
	ARRAY(size_t) levels; /* where each one's starts */
};

static void add_value(struct printer *printer, struct weight weight, uint64_t whole)
{
	size_t width = printer->drawing->value_width;

	if (printer->graph->value == VALUE_PERCENT)
		buffer_add_percent(printer->out, percent_of(weight.period, whole), width);
	else
		buffer_add_decimal(printer->out,
				   printer->graph->value == VALUE_COUNT ? weight.samples
									: weight.period,
				   width);
}

/* Within a width, a deep line has a mark in the place of its outer levels. */
static void start_line(struct printer *printer)
{
	size_t most = printer->width ? printer->width / 6 : SIZE_MAX;
	size_t first = printer->levels.count - size_min(printer->levels.count, most);

	printer->line_start = printer->out->count;
	if (first)
		buffer_format(printer->out, "%*zu» ", (int)printer->drawing->margin - 2, first);
	else
		buffer_fill(printer->out, ' ', printer->drawing->margin);
	buffer_add_text(printer->out, printer->indent);
	if (first < printer->levels.count)
		buffer_add(printer->out, printer->bars.items + printer->levels.items[first],
			   printer->bars.count - printer->levels.items[first]);
}

static void add_line(struct printer *printer, const char *text)
{
	start_line(printer);
	buffer_add_text(printer->out, text);
	buffer_add(printer->out, "\n", 1);
}

void tree_text_add_label(struct buffer *out, size_t line_start, size_t width,
			 const struct profile *profile, struct call_frame frame)
{
	enum { LEAST_ROOM = 16 };
	const char *label = frame_table_label(&profile->frames, frame.index);
	char repeats[16] = "";

	if (frame.repeats)
		snprintf(repeats, sizeof repeats, " ×%u", frame.repeats);
	if (width) {
		size_t taken = text_width(buffer_text(out) + line_start) + text_width(repeats);

		short_name_add(out, label, size_max(width, taken + LEAST_ROOM) - taken);
	} else {
		buffer_add_text(out, label);
	}
	buffer_add_text(out, repeats);
}

static void end_line_with(struct printer *printer, const char *before, struct call_frame frame)
{
	buffer_add_text(printer->out, before);
	tree_text_add_label(printer->out, printer->line_start, printer->width, printer->profile,
			    frame);
	buffer_add(printer->out, "\n", 1);
}

static void add_frame_lines(struct printer *printer, const struct call_node *node, uint32_t first)
{
	for (uint32_t i = first; i < node->length; i++) {
		start_line(printer);
		end_line_with(printer, printer->levels.count ? printer->drawing->under_child : "",
			      node->frames[i]);
	}
}

static uint64_t period_below(const struct call_node *node)
{
	return node->total.period - node->ending.period;
}

/* Leaves the printer one level deeper. */
static void open_child(struct printer *printer, const struct call_node *parent,
		       const struct call_node *child, bool is_last)
{
	const struct drawing *drawing = printer->drawing;

	if (drawing->spacer)
		add_line(printer, drawing->spacer);
	start_line(printer);
	buffer_add_text(printer->out, drawing->branches[is_last]);
	add_value(printer, child->total,
		  printer->graph->style == GRAPH_FRACTAL ? period_below(parent)
							 : printer->event_period);
	end_line_with(printer, drawing->before_label, *child->frames);
	array_push(&printer->levels, printer->bars.count);
	buffer_add_text(&printer->bars, drawing->levels[is_last]);
}

/* In a fractal the shares under a node add up to 100%, so what is below the threshold gets a line.
 */
static struct weight left_out_below(const struct printer *printer, const struct call_node *node)
{
	struct weight rest = { period_below(node), node->total.samples - node->ending.samples };

	if (printer->graph->style != GRAPH_FRACTAL || !node->child_count)
		return (struct weight){ 0 };
	for (uint32_t i = 0; i < node->child_count; i++) {
		rest.period -= printer->nodes[node->first_child + i].total.period;
		rest.samples -= printer->nodes[node->first_child + i].total.samples;
	}
	return rest;
}

static uint32_t end_of_children(const struct printer *printer, const struct call_node *node)
{
	uint64_t limit = printer->graph->print_limit;

	return node->first_child +
	       (limit && limit < node->child_count ? (uint32_t)limit : node->child_count);
}

/* A loop, because a tree can be deeper than the C stack. */
static void add_children(struct printer *printer, uint32_t top)
{
	uint32_t at = top, next = printer->nodes[top].first_child;

	for (;;) {
		const struct call_node *node = &printer->nodes[at];
		uint32_t end = end_of_children(printer, node);
		struct weight rest =
			next + 1 >= end ? left_out_below(printer, node) : (struct weight){ 0 };

		if (next < end) {
			const struct call_node *child = &printer->nodes[next];

			open_child(printer, node, child, next + 1 == end && !rest.period);
			add_frame_lines(printer, child, 1);
			at = next;
			next = child->first_child;
			continue;
		}
		if (rest.period) {
			start_line(printer);
			buffer_add_text(printer->out, printer->drawing->branches[true]);
			add_value(printer, rest, period_below(node));
			buffer_format(printer->out, "%s[...]\n", printer->drawing->before_label);
		}
		if (at == top)
			return;
		printer->bars.count = printer->levels.items[--printer->levels.count];
		next = at + 1;
		at = node->parent;
	}
}

/* A row that starts with its symbol is itself the first line of its tree. */
static uint32_t frames_said_by_row(const struct printer *printer, const struct row *row,
				   const struct call_node *trunk)
{
	const struct profile *profile = printer->profile;

	return sort_key_is(profile->settings.sort.keys[0], "symbol") &&
	       !printer->graph->shows_history &&
	       profile->frames.frames.items[trunk->frames->index].place == row->place_id;
}

static void add_graph(struct printer *printer, const struct row *row)
{
	const struct call_node *trunk = &printer->nodes[1];
	bool has_trunk = printer->nodes->child_count == 1 && trunk->total.period == row->period;
	size_t start = printer->out->count;

	if (has_trunk) {
		uint32_t first = frames_said_by_row(printer, row, trunk);

		if (first < trunk->length) {
			if (printer->drawing->spacer)
				add_line(printer, "|");
			start_line(printer);
			end_line_with(printer, printer->drawing->trunk, trunk->frames[first]);
			printer->indent = printer->drawing->under_trunk;
			add_frame_lines(printer, trunk, first + 1);
		}
	}
	add_children(printer, has_trunk);
	if (printer->out->count > start)
		buffer_add(printer->out, "\n", 1);
}

static void add_whole_stack(struct printer *printer, const struct call_node *end)
{
	bool is_flat = printer->graph->style == GRAPH_FLAT;
	ARRAY(const struct call_node *) chain = { 0 };
	struct buffer *out = printer->out;
	const char *separator = " ";

	for (const struct call_node *node = end; node != printer->nodes;
	     node = &printer->nodes[node->parent])
		array_push(&chain, node);
	if (is_flat)
		buffer_add_text(out, as_perf.levels[true]);
	add_value(printer, end->ending, printer->event_period);
	while (chain.count) {
		const struct call_node *node = chain.items[--chain.count];

		for (uint32_t i = 0; i < node->length; i++, separator = ";") {
			buffer_add_text(out, is_flat ? "\n" : separator);
			buffer_fill(out, ' ', is_flat ? FLAT_MARGIN : 0);
			if (is_flat)
				tree_text_add_label(out, out->count - FLAT_MARGIN, printer->width,
						    printer->profile, node->frames[i]);
			else
				folded_add_name(out, frame_table_label(&printer->profile->frames,
								       node->frames[i].index));
		}
	}
	buffer_add_text(out, is_flat ? "\n\n" : "\n");
	array_free(&chain);
}

static int heaviest_ending_first(const void *left, const void *right)
{
	const struct call_node *a = *(const struct call_node *const *)left;
	const struct call_node *b = *(const struct call_node *const *)right;
	int order = COMPARE(b->ending.period, a->ending.period);

	return order ? order : COMPARE(a, b);
}

static void add_whole_stacks(struct printer *printer, const struct call_tree *tree)
{
	ARRAY(const struct call_node *) ends = { 0 };
	uint64_t limit = printer->graph->print_limit;

	array_for_each (node, &tree->nodes)
		if (node->ending.samples &&
		    percent_of(node->ending.period, printer->event_period) >=
			    printer->graph->threshold)
			array_push(&ends, node);
	array_sort(&ends, heaviest_ending_first);
	for (size_t i = 0; i < ends.count && (!limit || i < limit); i++)
		add_whole_stack(printer, ends.items[i]);
	array_free(&ends);
}

void tree_text_add(struct buffer *out, const struct profile *profile, const struct row *row,
		   const struct call_tree *tree, size_t width)
{
	struct printer printer = {
		.out = out,
		.profile = profile,
		.graph = &profile->settings.graph,
		.nodes = tree->nodes.items,
		.drawing = width ? &tidy : &as_perf,
		.width = width,
		.indent = "",
		.event_period = profile->tally.event_totals.items[row->context->event].period,
	};

	if (printer.graph->style == GRAPH_FLAT || printer.graph->style == GRAPH_FOLDED)
		add_whole_stacks(&printer, tree);
	else
		add_graph(&printer, row);
	array_free(&printer.levels);
	array_free(&printer.bars);
}
