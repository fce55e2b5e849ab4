#include "views/browser/code_view.h"

#include "base/statistics.h"

static size_t selected_index(const struct code_view *view)
{
	return view->lines.all.items[view->scroll.selected].instruction;
}

const struct listed_instruction *code_view_selected(const struct code_view *view)
{
	return &view->annotation.listing.instructions.items[selected_index(view)];
}

static size_t line_of(const struct code_view *view, size_t instruction)
{
	size_t line = instruction;

	while (view->lines.all.items[line].instruction != instruction ||
	       view->lines.all.items[line].kind != LINE_INSTRUCTION)
		line++;
	return line;
}

static void centre_on(struct code_view *view, size_t line)
{
	view->scroll.selected = line;
	view->scroll.top = line - size_min(line, screen_room() / 2);
}

static void lay_out(struct code_view *view, size_t selected)
{
	annotation_lines_free(&view->lines);
	annotation_lines_make(&view->lines, &view->annotation, view->sources, view->layout);
	centre_on(view, line_of(view, selected));
}

static bool is_hotter(const struct annotation *annotation, size_t a, size_t b)
{
	uint64_t own = annotation->counts[a].weight.period,
		 other = annotation->counts[b].weight.period;

	return own != other ? own > other : a < b;
}

static size_t hottest(const struct annotation *annotation)
{
	size_t best = 0;

	for (size_t i = 1; i < annotation->listing.instructions.count; i++)
		best = is_hotter(annotation, i, best) ? i : best;
	return best;
}

/* Among those with samples, in the order of their heat. After the last comes the hottest again. */
static size_t next_by_heat(const struct annotation *annotation, size_t from, bool is_colder)
{
	size_t best = SIZE_MAX;

	for (size_t i = 0; i < annotation->listing.instructions.count; i++)
		if (i != from && annotation->counts[i].weight.period &&
		    is_hotter(annotation, from, i) == is_colder &&
		    (best == SIZE_MAX || is_hotter(annotation, i, best) == is_colder))
			best = i;
	return best == SIZE_MAX ? hottest(annotation) : best;
}

void code_view_start(struct code_view *view)
{
	lay_out(view, hottest(&view->annotation));
}

/* The line that the selected one jumps to, or its own. */
static size_t target_line(const struct code_view *view)
{
	const struct listed_instruction *instruction = code_view_selected(view);
	size_t target = instruction->has_target && instruction->control == JUMPS &&
					view->lines.all.items[view->scroll.selected].kind ==
						LINE_INSTRUCTION
				? annotation_find(&view->annotation, instruction->target)
				: SIZE_MAX;

	return target == SIZE_MAX ? view->scroll.selected : line_of(view, target);
}

static const char *arrow_at(size_t line, size_t from, size_t to)
{
	if (from == to || line < size_min(from, to) || line > size_max(from, to))
		return "  ";
	if (line != from && line != to)
		return "│ ";
	if (line == size_min(from, to))
		return line == to ? "┌→" : "┌─";
	return line == to ? "└→" : "└─";
}

static enum style style_of(const struct code_view *view, const struct annotation_line *line)
{
	const struct annotation *annotation = &view->annotation;

	if (line->kind != LINE_INSTRUCTION)
		return line->kind == LINE_SOURCE ? STYLE_SOURCE : STYLE_FAINT;
	return style_of_share(percent_of(annotation->counts[line->instruction].weight.period,
					 annotation->function.weight.period));
}

void code_view_draw(struct code_view *view)
{
	struct scroll *scroll = &view->scroll;
	struct buffer text = { 0 };

	scroll_settle(scroll, view->lines.all.count);
	annotation_add_titles(&text, &view->annotation, view->layout->value);
	buffer_add_text(&text, " │   Address     Instruction");
	screen_put(HEADING_LINE, STYLE_BAR, buffer_text(&text), scroll->skipped);
	for (size_t i = scroll->top, target = target_line(view);
	     i < size_min(view->lines.all.count, scroll->top + screen_room()); i++) {
		const struct annotation_line *line = &view->lines.all.items[i];

		text.count = 0;
		annotation_add_numbers(&text, &view->annotation, line, view->layout);
		buffer_format(&text, " │%s%s", arrow_at(i, scroll->selected, target), line->text);
		screen_put((long)(i - scroll->top),
			   i == scroll->selected ? STYLE_SELECTED : style_of(view, line),
			   buffer_text(&text), scroll->skipped);
	}
	array_free(&text);
}

bool code_view_take_key(struct code_view *view, int key)
{
	const struct annotation *annotation = &view->annotation;

	if (key == 'H')
		centre_on(view, line_of(view, hottest(annotation)));
	else if (key == '\t' || key == PRESS_BACK_TAB)
		centre_on(view, line_of(view, next_by_heat(annotation, selected_index(view),
							   key == '\t')));
	else if (key == PRESS_ENTER && target_line(view) != view->scroll.selected)
		centre_on(view, target_line(view));
	else if (key == 't')
		view->layout->value = (view->layout->value + 1) % (SHOW_PERIOD + 1);
	else if (key != 's')
		return scroll_take_key(&view->scroll, key, view->lines.all.count);
	if (key == 's') {
		view->layout->hides_source = !view->layout->hides_source;
		lay_out(view, selected_index(view));
	}
	return true;
}

bool code_view_search(struct code_view *view, const char *text, bool backwards)
{
	size_t count = view->lines.all.count;

	for (size_t step = 1; step <= count; step++) {
		size_t line = (view->scroll.selected + (backwards ? count - step : step)) % count;

		if (strcasestr(view->lines.all.items[line].text, text)) {
			centre_on(view, line);
			return true;
		}
	}
	return false;
}

void code_view_free(struct code_view *view)
{
	annotation_lines_free(&view->lines);
	annotation_free(&view->annotation);
}
