#include "views/report/tree_text.h"

#include "views/text/folded.h"

#include <inttypes.h>

enum { MARGIN = 12, LEVEL_WIDTH = 11 };

struct printer {
	struct buffer *out;
	const struct profile *profile;
	const struct graph_settings *graph;
	const struct call_node *nodes;
	uint64_t event_period;
	/* The margin, then for each level above, a bar if it has more children to come. */
	struct buffer prefix;
};

static void add_value(struct printer *printer, struct weight weight, uint64_t whole)
{
	if (printer->graph->value == VALUE_PERCENT)
		buffer_format(printer->out, "%.2f%%", percent_of(weight.period, whole));
	else
		buffer_format(printer->out, "%" PRIu64,
			      printer->graph->value == VALUE_COUNT ? weight.samples
								   : weight.period);
}

static void add_line(struct printer *printer, const char *text)
{
	buffer_add(printer->out, printer->prefix.items, printer->prefix.count);
	buffer_add_text(printer->out, text);
	buffer_add(printer->out, "\n", 1);
}

static void add_frame_lines(struct printer *printer, const struct call_node *node, uint32_t first)
{
	for (uint32_t i = first; i < node->length; i++)
		add_line(printer,
			 frame_table_label(&printer->profile->frames, node->frames[i].index));
}

static uint64_t period_below(const struct call_node *node)
{
	return node->total.period - node->ending.period;
}

/*      |
 *      |--12.34%--label
 *      |          ...       the prefix is left one level deeper */
static void open_child(struct printer *printer, const struct call_node *parent,
		       struct weight weight, const char *label, bool is_last)
{
	const char *level = is_last ? "           " : "|          ";

	add_line(printer, "|          ");
	buffer_add(printer->out, printer->prefix.items, printer->prefix.count);
	buffer_format(printer->out, "%c--", *level);
	add_value(printer, weight,
		  printer->graph->style == GRAPH_FRACTAL ? period_below(parent)
							 : printer->event_period);
	buffer_format(printer->out, "--%s\n", label);
	buffer_add_text(&printer->prefix, level);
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

			open_child(
				printer, node, child->total,
				frame_table_label(&printer->profile->frames, child->frames->index),
				next + 1 == end && !rest.period);
			add_frame_lines(printer, child, 1);
			at = next;
			next = child->first_child;
			continue;
		}
		if (rest.period) {
			buffer_add(printer->out, printer->prefix.items, printer->prefix.count);
			buffer_add_text(printer->out, " --");
			add_value(printer, rest, period_below(node));
			buffer_add_text(printer->out, "--[...]\n");
		}
		if (at == top)
			return;
		printer->prefix.count -= LEVEL_WIDTH;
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

	buffer_fill(&printer->prefix, ' ', MARGIN);
	if (has_trunk) {
		uint32_t first = frames_said_by_row(printer, row, trunk);

		if (first < trunk->length) {
			add_line(printer, "|");
			buffer_add(printer->out, printer->prefix.items, printer->prefix.count);
			buffer_format(printer->out, "---%s\n",
				      frame_table_label(&printer->profile->frames,
							trunk->frames[first].index));
			buffer_fill(&printer->prefix, ' ', strlen("---"));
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
		buffer_fill(out, ' ', LEVEL_WIDTH);
	add_value(printer, end->ending, printer->event_period);
	while (chain.count) {
		const struct call_node *node = chain.items[--chain.count];

		for (uint32_t i = 0; i < node->length; i++, separator = ";") {
			buffer_add_text(out, is_flat ? "\n                " : separator);
			(is_flat ? buffer_add_text : folded_add_name)(
				out, frame_table_label(&printer->profile->frames,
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
		   const struct call_tree *tree)
{
	struct printer printer = {
		.out = out,
		.profile = profile,
		.graph = &profile->settings.graph,
		.nodes = tree->nodes.items,
		.event_period = profile->tally.event_totals.items[row->context->event].period,
	};

	if (printer.graph->style == GRAPH_FLAT || printer.graph->style == GRAPH_FOLDED)
		add_whole_stacks(&printer, tree);
	else
		add_graph(&printer, row);
	array_free(&printer.prefix);
}
