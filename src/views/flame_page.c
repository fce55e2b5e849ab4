#include "views/flame_page.h"

#include "base/embed.h"
#include "views/json_text.h"

#include <inttypes.h>

EMBED(page_html, PAGE_FOLDER "/page.html");
EMBED(page_style, PAGE_FOLDER "/page.css");
EMBED(page_profile, PAGE_FOLDER "/profile.js");
EMBED(page_graph, PAGE_FOLDER "/graph.js");
EMBED(page_strip, PAGE_FOLDER "/strip.js");
EMBED(page_table, PAGE_FOLDER "/table.js");
EMBED(page_main, PAGE_FOLDER "/main.js");

static void add_pair(struct buffer *out, const char *first, const char *second)
{
	json_separate(out);
	buffer_add_text(out, "[");
	json_add_text(out, first);
	buffer_add_text(out, ",");
	json_add_text(out, second);
}

static void add_findings(struct buffer *out, const struct findings *findings)
{
	struct arena arena = { 0 };

	array_for_each (finding, &findings->all) {
		add_pair(out, finding_headline(finding, &arena), finding->remedy);
		array_for_each (part, &finding->parts) {
			buffer_add_text(out, ",");
			json_add_text(out, part->text);
		}
		buffer_add_text(out, "]");
	}
	arena_free(&arena);
}

/* There may be a million, and the time to open the page goes by its size. So they come in a list
 * for each series and slice, and each is a step from the node before and the number of its weight.
 */
static void add_cells(struct buffer *out, const struct flame *flame)
{
	struct interner weights = { 0 };

	buffer_add_text(out, "],\"groups\":[");
	array_for_each (cell, &flame->cells) {
		bool is_first = cell == flame->cells.items;
		bool goes_on = !is_first && cell[-1].series == cell->series &&
			       cell[-1].slice == cell->slice;

		if (!goes_on)
			buffer_format(out, "%s[%u,%u", is_first ? "" : "],", cell->series,
				      cell->slice);
		json_add_item(out, cell->node - (goes_on ? cell[-1].node : 0));
		json_add_item(out, intern(&weights, &cell->weight, sizeof cell->weight));
	}
	buffer_format(out, "%s],\"weights\":[", flame->cells.count ? "]" : "");
	array_for_each (value, &weights.values) {
		const struct weight *weight = value->bytes;

		json_add_item(out, weight->samples);
		json_add_item(out, weight->period);
	}
	interner_free(&weights);
}

/* profile.js reads this. */
static void add_data(struct buffer *out, const struct flame *flame, const char *title,
		     const struct findings *findings)
{
	buffer_add_text(out, "{\"title\":");
	json_add_text(out, title);
	buffer_format(out, ",\"duration\":%" PRIu64 ",\"slices\":%d,\"findings\":[",
		      flame->duration, FLAME_TIME_SLICES);
	add_findings(out, findings);
	buffer_add_text(out, "],\"functions\":[");
	array_for_each (function, &flame->functions) {
		add_pair(out, function->function, function->binary);
		buffer_format(out, ",%d]", function->kind);
	}
	buffer_add_text(out, "],\"series\":[");
	array_for_each (series, &flame->series) {
		add_pair(out, flame_event_of(flame, series), series->comm);
		buffer_format(out, ",%d,%u,%d]", series->tid, series->is_base,
			      series->counts_nanoseconds);
	}
	buffer_add_text(out, "],\"nodes\":[");
	array_for_each (node, &flame->tree.nodes) {
		json_add_item(out, (uint32_t)(node - flame->tree.nodes.items) -
					   node->parent); /* mostly 1 */
		json_add_item(out, node->frame);
	}
	add_cells(out, flame);
	buffer_add_text(out, "]}");
}

/* Copies the page up to a comment that holds the place of something, and steps over that. */
static void add_until(struct buffer *out, const char **page, const char *comment)
{
	const char *at = strstr(*page, comment);

	buffer_add(out, *page, (size_t)(at - *page));
	*page = at + strlen(comment);
}

void flame_page_add(struct buffer *out, const struct flame *flame, const char *title,
		    const struct findings *findings)
{
	const char *page = page_html_start;

	add_until(out, &page, "/* style */");
	buffer_add_text(out, page_style_start);
	add_until(out, &page, "/* data */");
	add_data(out, flame, title, findings);
	add_until(out, &page, "/* scripts */");
	buffer_format(out, "%s%s%s%s%s%s", page_profile_start, page_graph_start, page_strip_start,
		      page_table_start, page_main_start, page);
}
