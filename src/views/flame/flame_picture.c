#include "views/flame/flame_picture.h"

#include "base/statistics.h"

#include <math.h>
#include <wchar.h>

enum { WIDTH = 1200, MARGIN = 10, ROW = 17, HEADING = 56, LEGEND_STEP = 110 };

#define LETTER_WIDTH 6.7
#define NARROWEST 0.2

static const struct {
	const char *name;
	int hue, saturation;
} kinds[CATEGORY_COUNT] = {
	[CATEGORY_USER] = { "user", 38, 90 },
	[CATEGORY_KERNEL] = { "kernel", 8, 78 },
	[CATEGORY_INLINED] = { "inlined", 168, 45 },
	[CATEGORY_JIT] = { "JIT", 272, 62 },
	[CATEGORY_OFF_CPU] = { "off-CPU", 212, 75 },
	[CATEGORY_CUT] = { "cut", 0, 0 },
	[CATEGORY_PYTHON] = { "Python", 62, 62 },
	[CATEGORY_JAVA] = { "Java", 112, 48 },
	[CATEGORY_JAVASCRIPT] = { "JavaScript", 324, 66 },
};

struct box {
	uint64_t periods[2]; /* by `is_base` */
	double left, filled; /* how far its children reach so far */
	size_t depth;
};

/* At most `room` characters, the last of them a mark if there are more. */
static void add_escaped(struct buffer *out, const char *text, size_t room)
{
	for (int size; *text && room; text += size, room--) {
		size = mblen(text, MB_CUR_MAX) > 0 ? mblen(text, MB_CUR_MAX) : 1;
		if (room == 1 && text[size])
			buffer_add_text(out, "…");
		else if (strchr("<>&", *text))
			buffer_format(out, "&#%d;", *text);
		else
			buffer_add(out, text, (size_t)size);
	}
}

/* `change` is a part of the larger side, from -1 to 1. */
static void add_colour(struct buffer *out, const struct flame *flame,
		       const struct named_frame *function, double change)
{
	if (flame->has_base)
		buffer_format(out, "hsl(%d,80%%,%.0f%%)", change > 0 ? 5 : 215,
			      92 - 32 * fmin(1, sqrt(2 * fabs(change))));
	else
		buffer_format(out, "hsl(%d,%d%%,%zu%%)", kinds[function->kind].hue,
			      kinds[function->kind].saturation,
			      66 + strlen(function->function) % 5 * 2);
}

static void add_box(struct buffer *out, const struct flame *flame,
		    const struct named_frame *function, const struct box *box,
		    const struct box *all, size_t bottom)
{
	double share = percent_of(box->periods[0], all->periods[0]),
	       width = share / 100 * (WIDTH - 2 * MARGIN);
	double growth = (double)box->periods[0] - (double)box->periods[1];
	size_t top = bottom - box->depth * ROW;

	buffer_add_text(out, "<g><title>");
	add_escaped(out, function->function, SIZE_MAX);
	buffer_format(out, " (%.2f%%", share);
	if (flame->has_base && box->periods[1])
		buffer_format(out, ", %.2f times as much",
			      (double)box->periods[0] / (double)box->periods[1]);
	else if (flame->has_base)
		buffer_add_text(out, ", new");
	buffer_format(out,
		      ")</title><rect x=\"%.1f\" y=\"%zu\" width=\"%.1f\" height=\"%d\" fill=\"",
		      box->left, top, width > 2 ? width - 0.5 : width, ROW - 1);
	add_colour(out, flame, function,
		   growth / fmax((double)box->periods[0], (double)box->periods[1]));
	buffer_add_text(out, "\"/>");
	if (width > 4 * LETTER_WIDTH) {
		buffer_format(out, "<text x=\"%.1f\" y=\"%zu\">", box->left + 3, top + 12);
		add_escaped(out, function->function, (size_t)((width - 5) / LETTER_WIDTH));
		buffer_add_text(out, "</text>");
	}
	buffer_add_text(out, "</g>\n");
}

static void add_heading(struct buffer *out, const struct flame *flame,
			const struct flame_heading *heading, size_t height)
{
	buffer_format(
		out,
		"<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%zu\" viewBox=\"0 0 %d %zu\" font-family=\"monospace\" font-size=\"11\">\n"
		"<rect width=\"100%%\" height=\"100%%\" fill=\"white\"/>\n<text x=\"%d\" y=\"22\" font-size=\"15\">",
		WIDTH, height, WIDTH, height, MARGIN);
	add_escaped(out, heading->title, 100);
	buffer_add_text(out, " · ");
	add_escaped(out, array_last(&flame->series)->event, 25);
	buffer_add_text(out, *heading->filters ? " · only " : "");
	add_escaped(out, heading->filters, 60);
	buffer_add_text(out, "</text>\n");
	if (flame->has_base) {
		buffer_format(out, "<text x=\"%d\" y=\"43\">Red frames take more than in ", MARGIN);
		add_escaped(out, heading->base, 80);
		buffer_add_text(out, ", and blue ones less.</text>\n");
	}
	for (int kind = 0; !flame->has_base && kind < CATEGORY_COUNT; kind++)
		buffer_format(
			out,
			"<rect x=\"%d\" y=\"33\" width=\"12\" height=\"12\" fill=\"hsl(%d,%d%%,70%%)\"/><text x=\"%d\" y=\"43\">%s</text>\n",
			MARGIN + kind * LEGEND_STEP, kinds[kind].hue, kinds[kind].saturation,
			MARGIN + kind * LEGEND_STEP + 17, kinds[kind].name);
}

static double width_of(const struct box *box, const struct box *all)
{
	return percent_of(box->periods[0], all->periods[0]) / 100 * (WIDTH - 2 * MARGIN);
}

void flame_picture_add(struct buffer *out, const struct flame *flame,
		       const struct flame_heading *heading)
{
	const struct prefix_node *nodes = flame->tree.nodes.items;
	uint32_t count = (uint32_t)flame->tree.nodes.count;
	/* The first stands for NO_PARENT. */
	struct box *all = allocate_zeroed(count + (size_t)1, sizeof *all), *boxes = all + 1;
	size_t deepest = 0;

	array_for_each (cell, &flame->cells)
		boxes[cell->node].periods[flame->series.items[cell->series].is_base] +=
			cell->period;
	for (uint32_t i = count; i--;)
		for (size_t side = 0; side < 2; side++)
			all[nodes[i].parent + 1].periods[side] += boxes[i].periods[side];
	all->filled = MARGIN;
	for (uint32_t i = 0; i < count; i++) {
		struct box *parent = &all[nodes[i].parent + 1];

		boxes[i].left = boxes[i].filled = parent->filled;
		boxes[i].depth = parent->depth + 1;
		parent->filled += width_of(&boxes[i], all);
		if (width_of(&boxes[i], all) >= NARROWEST)
			deepest = size_max(deepest, boxes[i].depth);
	}
	add_heading(out, flame, heading, HEADING + deepest * ROW + MARGIN);
	for (uint32_t i = 0; i < count; i++)
		if (width_of(&boxes[i], all) >= NARROWEST)
			add_box(out, flame,
				&flame->functions
					 .items[flame->frames.items[nodes[i].frame].function],
				&boxes[i], all, HEADING + deepest * ROW);
	buffer_add_text(out, "</svg>\n");
	free(all);
}
