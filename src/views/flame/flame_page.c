#include "views/flame/flame_page.h"

#include "base/embed.h"
#include "views/flame/page_lanes.h"

#include <inttypes.h>
#include <stdio.h>

EMBED(page_html, PAGE_FOLDER "/page.html");
EMBED(page_style, PAGE_FOLDER "/page.css");
EMBED(page_profile, PAGE_FOLDER "/profile.js");
EMBED(page_boxes, PAGE_FOLDER "/boxes.js");
EMBED(page_text, PAGE_FOLDER "/text.js");
EMBED(page_colours, PAGE_FOLDER "/colours.js");
EMBED(page_search, PAGE_FOLDER "/search.js");
EMBED(page_address, PAGE_FOLDER "/address.js");
EMBED(page_menus, PAGE_FOLDER "/menus.js");
EMBED(page_graph, PAGE_FOLDER "/graph.js");
EMBED(page_strip, PAGE_FOLDER "/strip.js");
EMBED(page_table, PAGE_FOLDER "/table.js");
EMBED(page_lanes, PAGE_FOLDER "/lanes.js");
EMBED(page_main, PAGE_FOLDER "/main.js");

/* Begins a list. */
static void begin_with_pair(struct json *json, const char *first, const char *second)
{
	json_begin_list(json, NULL);
	json_add_text(json, NULL, first);
	json_add_text(json, NULL, second);
}

static void add_findings(struct json *json, const struct findings *findings)
{
	struct arena arena = { 0 };

	json_begin_list(json, "findings");
	array_for_each (finding, &findings->all) {
		if (!finding_is_notable(finding))
			continue;
		begin_with_pair(json, finding_headline(finding, &arena), finding->remedy);
		array_for_each (part, &finding->parts)
			json_add_text(json, NULL, part->text);
		json_end_list(json);
	}
	json_end_list(json);
	arena_free(&arena);
}

static void add_functions_and_series(struct json *json, const struct flame *flame)
{
	json_begin_list(json, "functions");
	array_for_each (function, &flame->functions) {
		begin_with_pair(json, function->function, function->binary);
		json_add_count(json, NULL, function->kind);
		json_end_list(json);
	}
	json_end_list(json);
	json_begin_list(json, "series");
	array_for_each (series, &flame->series) {
		begin_with_pair(json, flame_event_of(flame, series), series->comm);
		json_add_text(json, NULL, series->process);
		json_add_integer(json, NULL, series->pid);
		json_add_integer(json, NULL, series->tid);
		json_add_count(json, NULL, series->is_base);
		json_add_count(json, NULL, series->counts_nanoseconds);
		json_add_count(json, NULL, series->is_of_wall);
		json_end_list(json);
	}
	json_end_list(json);
}

/* Three numbers for each: its function, its line or 0, and then its file. */
static void add_frames(struct json *json, const struct flame *flame)
{
	struct interner files = { 0 };

	json_begin_list(json, "frames");
	array_for_each (frame, &flame->frames) {
		json_add_count(json, NULL, frame->function);
		json_add_count(json, NULL, frame->line);
		json_add_count(json, NULL,
			       frame->file ? intern(&files, frame->file, strlen(frame->file)) : 0);
	}
	json_end_list(json);
	json_begin_list(json, "files");
	array_for_each (file, &files.values)
		json_add_text(json, NULL, file->bytes);
	json_end_list(json);
	interner_free(&files);
}

static void add_heading(struct json *json, const struct flame_heading *heading)
{
	json_add_text(json, "title", heading->title);
	json_add_text(json, "name", heading->name);
	json_add_text(json, "base", heading->base ? heading->base : "");
	json_add_text(json, "filters", heading->filters);
	json_add_count(json, "hasStacks", heading->has_stacks);
}

/* There may be a million, and the time to open the page goes by its size. So they come in a list
 * for each series and slice, and each is a step from the node before and the number of its weight.
 */
static void add_cells(struct json *json, const struct flame *flame)
{
	struct interner weights = { 0 };

	json_begin_list(json, "groups");
	for (size_t i = 0; i < flame->cells.count;) {
		const struct flame_cell *first = &flame->cells.items[i], *cell = first;

		json_begin_list(json, NULL);
		json_add_count(json, NULL, first->series);
		json_add_count(json, NULL, first->slice);
		for (; i < flame->cells.count && cell->series == first->series &&
		       cell->slice == first->slice;
		     i++, cell++) {
			json_add_count(json, NULL,
				       cell->node - (cell == first ? 0 : cell[-1].node));
			json_add_count(json, NULL,
				       intern(&weights,
					      &(struct weight){ cell->period, cell->samples },
					      sizeof(struct weight)));
		}
		json_end_list(json);
	}
	json_end_list(json);
	json_begin_list(json, "weights");
	array_for_each (value, &weights.values) {
		const struct weight *weight = value->bytes;

		json_add_count(json, NULL, weight->samples);
		json_add_count(json, NULL, weight->period);
	}
	json_end_list(json);
	interner_free(&weights);
}

/* profile.js reads this. */
static void add_data(struct relay *out, const struct flame *flame, const struct timeline *timeline,
		     const struct flame_heading *heading, const struct findings *findings)
{
	struct json json = json_to_relay(out);
	char start[24];

	json_begin_object(&json, NULL);
	add_heading(&json, heading);
	/* As text, as it has too many digits for a script's numbers. */
	snprintf(start, sizeof start, "%" PRIu64, flame->start);
	json_add_text(&json, "start", start);
	json_add_count(&json, "sliceSize", flame->slice_size);
	json_add_count(&json, "duration", flame->duration);
	json_add_count(&json, "slices", FLAME_TIME_SLICES);
	add_findings(&json, findings);
	add_functions_and_series(&json, flame);
	add_frames(&json, flame);
	json_begin_list(&json, "nodes");
	array_for_each (node, &flame->tree.nodes) {
		/* This is mostly 1. */
		json_add_count(&json, NULL,
			       (uint32_t)(node - flame->tree.nodes.items) - node->parent);
		json_add_count(&json, NULL, node->frame);
	}
	json_end_list(&json);
	add_cells(&json, flame);
	if (timeline->lanes.count)
		page_lanes_add(&json, timeline);
	json_end_object(&json);
}

/* Copies the page up to a comment that holds the place of something, and steps over that. */
static void add_until(struct buffer *out, const char **page, const char *comment)
{
	const char *at = strstr(*page, comment);

	buffer_add(out, *page, (size_t)(at - *page));
	*page = at + strlen(comment);
}

void flame_page_write(struct relay *out, const struct flame *flame, const struct timeline *timeline,
		      const struct flame_heading *heading, const struct findings *findings)
{
	const char *const scripts[] = { page_text_start,    page_profile_start, page_boxes_start,
					page_colours_start, page_search_start,	page_address_start,
					page_menus_start,   page_graph_start,	page_strip_start,
					page_table_start,   page_lanes_start,	page_main_start };
	const char *page = page_html_start;

	add_until(&out->filling, &page, "/* style */");
	buffer_add_text(&out->filling, page_style_start);
	add_until(&out->filling, &page, "/* data */");
	add_data(out, flame, timeline, heading, findings);
	add_until(&out->filling, &page, "/* scripts */");
	for (size_t i = 0; i < COUNT_OF(scripts); i++)
		buffer_add_text(&out->filling, scripts[i]);
	buffer_add_text(&out->filling, page);
}
