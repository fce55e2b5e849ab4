#include "views/browser/row_list.h"

#include "analysis/profile/call_tree.h"
#include "base/text.h"
#include "views/report/tree_text.h"

#define NO_NODE UINT32_MAX

/* A row, or one frame of a node of its tree. */
struct list_line {
	struct row *row;
	uint32_t node, frame;
	uint32_t depth;
	uint64_t name; /* of the row or the node */
};

struct row_tree {
	struct call_tree tree;
};

static uint64_t hash_text(uint64_t hash, const char *text)
{
	for (; *text; text++)
		hash = hash * 31 + (uint8_t)*text;
	return hash_mix(hash);
}

static uint64_t name_of_row(const struct row_list *list, const struct row *row)
{
	struct buffer text = { 0 };

	for (size_t i = 0; i < list->table.columns.count; i++)
		report_table_add_whole_cell(&text, &list->table, row, i);

	uint64_t name = hash_text(hash_text(0, row->place->path ? row->place->path : ""),
				  buffer_text(&text));

	array_free(&text);
	return name;
}

static bool is_open(const struct row_list *list, uint64_t name)
{
	return map_get(&list->openness, name, 0) == true;
}

static bool has_trees(const struct row_list *list)
{
	return list->settings.graph.style != GRAPH_NONE;
}

/* Its threshold is a share of the row, so that light rows have trees too. */
static const struct call_tree *tree_of(struct row_list *list, struct row *row)
{
	uint32_t index = map_number(&list->tree_by_row, (uintptr_t)row, 0, list->trees.count);

	if (index == list->trees.count) {
		call_tree_build(&array_extend(&list->trees, 1)->tree, list->profile, row,
				row->period);
	}
	return &list->trees.items[index].tree;
}

static const char *label_of(const struct row_list *list, const struct call_node *node,
			    uint32_t frame)
{
	return frame_table_label(&list->profile->frames, node->frames[frame].index);
}

enum opening { AS_IT_WAS, OPEN_ALL, CLOSE_ALL };

static bool settle_openness(struct row_list *list, uint64_t name, enum opening opening)
{
	if (opening != AS_IT_WAS)
		*map_slot(&list->openness, name, 0) = opening == OPEN_ALL;
	return opening == CLOSE_ALL || is_open(list, name);
}

/* A tree can be thousands of nodes deep, so this keeps its own stack. */
static void add_tree(struct row_list *list, struct list_line top, enum opening opening)
{
	const struct call_tree *tree = tree_of(list, top.row);
	ARRAY(struct list_line) waiting = { 0 };

	top.node = 0;
	for (array_push(&waiting, top); waiting.count;) {
		struct list_line line = waiting.items[--waiting.count];
		const struct call_node *node = &tree->nodes.items[line.node];
		/* The only root goes on from the row itself. */
		bool is_shown = !line.node || settle_openness(list, line.name, opening) ||
				(!node->parent && tree->nodes.items->child_count == 1);

		for (; line.frame < (is_shown ? node->length : 1); line.frame++)
			array_push(&list->lines, line);
		for (uint32_t i = is_shown ? node->child_count : 0; i--;) {
			uint32_t child = node->first_child + i;

			array_push(
				&waiting,
				(struct list_line){
					line.row, child, 0, line.depth + 1,
					hash_text(line.name,
						  label_of(list, &tree->nodes.items[child], 0)) });
		}
	}
	array_free(&waiting);
}

static double share_of(const struct row_list *list, const struct row *row, uint64_t period)
{
	return percent_of(period, profile_event_total(list->profile, row->context->event).period);
}

static bool passes(const struct row_list *list, const struct row *row, struct buffer *scratch)
{
	if (share_of(list, row, row->period) < list->settings.percent_limit ||
	    (list->only_binary &&
	     !(row->place->binary && text_equals(row->place->binary, list->only_binary))))
		return false;
	if (!list->only_matching)
		return true;
	if (row->place->function)
		return strcasestr(row->place->function, list->only_matching);
	scratch->count = 0;
	for (size_t i = 0; i < list->table.columns.count; i++)
		report_table_add_whole_cell(scratch, &list->table, row, i);
	return strcasestr(buffer_text(scratch), list->only_matching);
}

static const struct list_line *selected_line(const struct row_list *list)
{
	return list->scroll.selected < list->lines.count ? &list->lines.items[list->scroll.selected]
							 : NULL;
}

/* `opening` is for `only`, or for all rows that are heavy enough to have a tree in text. */
static void fill(struct row_list *list, enum opening opening, const struct row *only)
{
	struct list_line was = selected_line(list) ? *selected_line(list) : (struct list_line){ 0 };
	size_t row_count = list->table.event ? list->table.event->row_count : 0;
	struct buffer scratch = { 0 };

	list->lines.count = 0;
	for (size_t i = 0; i < row_count; i++) {
		struct row *row = &list->table.event->rows[i];

		if (!passes(list, row, &scratch))
			continue;

		struct list_line line = { row, NO_NODE, .name = name_of_row(list, row) };
		enum opening own = (only ? row == only : row->shows_tree) ? opening : AS_IT_WAS;

		array_push(&list->lines, line);
		if (has_trees(list) && settle_openness(list, line.name, own))
			add_tree(list, line, own);
	}
	/* At the top, the selection stays with the heaviest. */
	for (size_t i = 0; list->scroll.selected && i < list->lines.count; i++)
		if (list->lines.items[i].name == was.name &&
		    list->lines.items[i].frame <= was.frame)
			list->scroll.selected = i;
	scroll_settle(&list->scroll, list->lines.count);
	array_free(&scratch);
}

void row_list_refill(struct row_list *list)
{
	list->table = (struct report_table){ list->profile, list->session, &list->layout,
					     .columns = report_all_columns(&list->settings) };
	array_for_each (table, &list->profile->events)
		if (!list->table.event || table->events.first <= list->event)
			list->table.event = table;
	if (list->table.event)
		report_table_measure(&list->table);
	fill(list, AS_IT_WAS, NULL);
}

static void drop_profile(struct row_list *list)
{
	array_for_each (built, &list->trees)
		call_tree_free(&built->tree);
	array_free(&list->trees);
	map_free(&list->tree_by_row);
	profile_free(list->profile);
}

void row_list_rebuild(struct row_list *list)
{
	drop_profile(list);
	list->profile = profile_of_tally(list->tally, list->session, &list->settings, NULL);
	row_list_refill(list);
}

static const struct call_node *node_of(const struct row_list *list, const struct list_line *line)
{
	return &list->trees.items[map_get(&list->tree_by_row, (uintptr_t)line->row, 0)]
			.tree.nodes.items[line->node];
}

static void add_node(struct buffer *out, const struct row_list *list, const struct list_line *line)
{
	const struct call_node *node = node_of(list, line);
	bool is_unfolded = line + 1 < list->lines.items + list->lines.count &&
			   line[1].row == line->row &&
			   (line[1].node == line->node || line[1].depth > line->depth);
	uint64_t whole =
		list->settings.graph.style == GRAPH_FRACTAL
			? (node - line->node + node->parent)->total.period
			: profile_event_total(list->profile, line->row->context->event).period;

	buffer_fill(out, ' ', 3 * line->depth);
	if (line->frame)
		buffer_fill(out, ' ', strlen("- 100.00% "));
	else
		buffer_format(out, "%c %6.2f%% ",
			      is_unfolded			      ? '-'
			      : node->length > 1 || node->child_count ? '+'
								      : ' ',
			      percent_of(node->total.period, whole));
	tree_text_add_label(out, 0, list->layout.width, list->profile, node->frames[line->frame]);
}

/* Scrolling to the right gives names more room. */
static void fit_to_screen(struct row_list *list)
{
	size_t width = list->settings.is_tidy ? screen_width() + list->scroll.skipped : 0;

	if (width == list->layout.width)
		return;
	list->layout.width = width;
	if (list->table.event)
		report_table_measure(&list->table);
}

void row_list_draw(struct row_list *list)
{
	struct buffer titles[2] = { 0 }, *text = &titles[1];

	scroll_settle(&list->scroll, list->lines.count);
	fit_to_screen(list);
	if (list->table.event) {
		report_table_add_titles(titles, &list->table);
		titles[0].items[0] = ' ';
	}
	screen_put(HEADING_LINE, STYLE_BAR, buffer_text(&titles[0]), list->scroll.skipped);
	if (!list->lines.count)
		screen_put(0, STYLE_FAINT,
			   list->table.event ? "  No row passes the filters." : "  No samples yet.",
			   0);
	for (size_t i = list->scroll.top;
	     i < size_min(list->lines.count, list->scroll.top + screen_room()); i++) {
		const struct list_line *line = &list->lines.items[i];
		bool is_row = line->node == NO_NODE;

		text->count = 0;
		if (is_row) {
			report_table_add_row(text, &list->table, line->row);
			text->items[0] = !has_trees(list)	     ? ' '
					 : is_open(list, line->name) ? '-'
								     : '+';
		} else {
			add_node(text, list, line);
		}
		screen_put((long)(i - list->scroll.top),
			   i == list->scroll.selected ? STYLE_SELECTED
			   : is_row ? style_of_share(share_of(list, line->row, line->row->period))
				    : STYLE_PLAIN,
			   buffer_text(text), list->scroll.skipped);
	}
	array_free(&titles[0]);
	array_free(&titles[1]);
}

static void select_own_row(struct row_list *list)
{
	while (selected_line(list)->node != NO_NODE)
		list->scroll.selected--;
}

bool row_list_take_key(struct row_list *list, int key)
{
	const struct list_line *line = selected_line(list);

	if (scroll_take_key(&list->scroll, key, list->lines.count))
		return true;
	if (!line || !has_trees(list))
		return false;
	if (key == PRESS_ENTER || key == '+') {
		bool was_open = is_open(list, line->name);

		*map_slot(&list->openness, line->name, 0) = !was_open;
	} else if (key == 'e' || key == 'E') {
		fill(list, OPEN_ALL, key == 'e' ? line->row : NULL);
	} else if (key == 'c') {
		select_own_row(list);
		fill(list, CLOSE_ALL, line->row);
	} else if (key == 'C') {
		select_own_row(list);
		map_free(&list->openness);
	} else {
		return false;
	}
	fill(list, AS_IT_WAS, NULL);
	return true;
}

const struct row *row_list_selected_row(const struct row_list *list)
{
	return selected_line(list) ? selected_line(list)->row : NULL;
}

/* A tidy row has all the parts that a compiler has made of its function. */
static struct frame_ref hottest_frame(const struct row_list *list, const struct row *row)
{
	const struct stack_tree *stacks = &list->profile->stacks;
	uint32_t hottest = *row->own_entries.items;

	for (uint32_t i = 1; i < row->own_entries.count; i++)
		if (stack_tree_weight(stacks, row->own_entries.items[i]).period >
		    stack_tree_weight(stacks, hottest).period)
			hottest = row->own_entries.items[i];
	return (struct frame_ref){ .location = stacks->entries.items[hottest].leaf };
}

bool row_list_selected_frame(const struct row_list *list, struct frame_ref *frame)
{
	const struct list_line *line = selected_line(list);
	const struct frame_table *frames = &list->profile->frames;

	if (!line || !line->row->place->binary)
		return false;

	uint32_t place =
		line->node == NO_NODE
			? line->row->place_id
			: frames->frames.items[node_of(list, line)->frames[line->frame].index]
				  .place;

	if (place != HIDDEN_PLACE)
		*frame = frames->place_examples.items[place];
	if (line->node == NO_NODE && line->row->own_entries.count)
		*frame = hottest_frame(list, line->row);
	return place != HIDDEN_PLACE;
}

void row_list_free(struct row_list *list)
{
	drop_profile(list);
	array_free(&list->lines);
	map_free(&list->openness);
	free(list->only_binary);
	free(list->only_matching);
}
