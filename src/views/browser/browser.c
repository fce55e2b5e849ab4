#include "views/browser/browser.h"

#include "base/text.h"
#include "views/browser/code_view.h"
#include "views/browser/help.h"
#include "views/browser/row_list.h"
#include "views/browser/sheet.h"
#include "views/header/header_text.h"

#include <inttypes.h>
#include <wctype.h>

enum { MOST_WARNING_BYTES = 64 * 1024 };

struct thread_weight {
	const struct thread *thread;
	uint64_t period;
};

struct browser {
	struct browser_settings settings;
	struct row_list rows;
	ARRAY(struct code_view) code; /* each opened from the one before */
	struct source_files sources;
	struct sheet sheet;
	ARRAY(struct thread_weight) threads; /* those on the sheet, if it is a menu */
	bool is_typing;
	struct buffer typed, sought;
	struct buffer message, warnings;
	struct notices notices;
	bool is_partial;
	double read_percent;
	bool needs_drawing, has_quit, is_frozen, wants_zeroing;
};

bool browser_can_run(struct error *error)
{
	return screen_can_open(error);
}

static void say(struct browser *browser, const char *message)
{
	struct arena arena = { 0 };

	browser->message.count = 0;
	buffer_add_text(
		&browser->message,
		text_printable(&arena, arena_copy_text(&arena, message, strcspn(message, "\n"))));
	browser->needs_drawing = true;
	arena_free(&arena);
}

static void take_warning(void *context, const char *message)
{
	struct browser *browser = context;

	if (!browser->warnings.count)
		say(browser, "There are warnings: press w.");
	if (browser->warnings.count < MOST_WARNING_BYTES)
		buffer_format(&browser->warnings, "%s\n\n", message);
}

const struct notices *browser_notices(struct browser *browser)
{
	browser->notices = (struct notices){ take_warning, browser };
	return &browser->notices;
}

static bool open_code(struct browser *browser, const struct annotated_function *function,
		      struct error *error)
{
	struct code_view view = { .layout = &browser->settings.annotation,
				  .sources = &browser->sources,
				  .annotation.listing.is_intel =
					  browser->settings.annotation.is_intel };
	struct error cause;

	if (!annotation_make(&view.annotation, function, browser->rows.tally, browser->rows.session,
			     &cause)) {
		code_view_free(&view);
		return fail(error, "cannot annotate %.300s: %.600s", function->name, cause.message);
	}
	code_view_start(&view);
	array_push(&browser->code, view);
	return true;
}

static void annotate(struct browser *browser, uint32_t location, uint32_t event)
{
	struct annotated_function function;
	struct error error;
	bool has_symbol =
		annotation_function_at(browser->rows.session->locations, location, &function);

	function.event = event;
	if (!has_symbol)
		say(browser, "That row is not in a function that has a symbol.");
	else if (!open_code(browser, &function, &error))
		say(browser, error.message);
}

static int heaviest_first(const void *left, const void *right)
{
	const struct thread_weight *a = left, *b = right;

	return a->period != b->period ? COMPARE(b->period, a->period)
				      : COMPARE(a->thread->tid, b->thread->tid);
}

static void zoom_to_thread(struct browser *browser, const struct thread *thread)
{
	browser->rows.settings.only_thread = thread;
	row_list_rebuild(&browser->rows);
}

static bool agree_on_thread(const struct sort_order *sort, const struct sample_context *a,
			    const struct sample_context *b)
{
	for (size_t column = 0; column < sort->count; column++)
		if (sort->keys[column]->subject == ABOUT_THREAD &&
		    a->values[column].number != b->values[column].number)
			return false;
	return a->event == b->event;
}

/* A row may be of several threads, which then are offered. */
static void choose_thread(struct browser *browser, const struct sample_context *wanted)
{
	const struct tally *tally = browser->rows.tally;
	struct map index_by_thread = { 0 };
	struct sheet *sheet = &browser->sheet;

	browser->threads.count = 0;
	array_for_each (entry, &tally->entries) {
		const struct sample_context *context = tally_context(tally, entry->context);

		if (!agree_on_thread(&browser->rows.settings.sort, context, wanted))
			continue;

		uint32_t index = map_number(&index_by_thread, (uintptr_t)context->thread, 0,
					    browser->threads.count);

		if (index == browser->threads.count)
			array_push(&browser->threads, (struct thread_weight){ context->thread, 0 });
		browser->threads.items[index].period += entry->weight.period;
	}
	map_free(&index_by_thread);
	array_sort(&browser->threads, heaviest_first);
	if (browser->threads.count == 1)
		zoom_to_thread(browser, browser->threads.items->thread);
	if (browser->threads.count <= 1)
		return;
	*sheet = (struct sheet){ .heading = " Zoom to which thread?", .is_menu = true };
	array_for_each (choice, &browser->threads)
		sheet_add_text(
			sheet,
			arena_format(&sheet->texts, "%6.2f%%  %7d  %s",
				     percent_of(choice->period,
						tally->event_totals.items[wanted->event].period),
				     choice->thread->tid, choice->thread->comm));
}

/* `text` may be NULL. */
static void set_filter(struct row_list *rows, char **filter, const char *text)
{
	char *copy = text && *text ? copy_string(text) : NULL;

	free(*filter);
	*filter = copy;
	row_list_refill(rows);
}

static void zoom_out(struct browser *browser)
{
	struct row_list *rows = &browser->rows;

	if (rows->only_matching || rows->only_binary)
		set_filter(rows, rows->only_matching ? &rows->only_matching : &rows->only_binary,
			   NULL);
	else if (rows->settings.only_thread)
		zoom_to_thread(browser, NULL);
}

static void switch_event(struct row_list *rows, bool backwards)
{
	size_t count = rows->profile->events.count;

	if (!count)
		return;

	size_t index = (size_t)(rows->table.event - rows->profile->events.items);

	rows->event = rows->profile->events.items[(index + (backwards ? count - 1 : 1)) % count]
			      .events.first;
	rows->scroll.selected = 0;
	row_list_refill(rows);
}

static void act_on_code(struct browser *browser, int key)
{
	struct row_list *rows = &browser->rows;
	struct frame_ref frame;

	if (!row_list_selected_frame(rows, &frame)) {
		say(browser, "That needs a row that is sorted by dso or sym.");
		return;
	}

	const struct location *location = &rows->session->locations->all.items[frame.location];

	if (key == 'd')
		set_filter(rows, &rows->only_binary, location_binary_name(location));
	else if (row_list_selected_row(rows)->place->function)
		annotate(browser, frame.location, row_list_selected_row(rows)->context->event);
	else
		say(browser, "That needs a row that is sorted by sym.");
}

static void show_header(struct browser *browser)
{
	char *text = NULL;
	size_t size = 0;
	FILE *memory = allocated(open_memstream(&text, &size));

	header_text_print(memory, browser->rows.session, true);
	fclose(memory);
	browser->sheet.heading = " The recording";
	sheet_add_text(&browser->sheet, allocated(text));
	free(text);
}

static void take_row_key(struct browser *browser, int key)
{
	struct row_list *rows = &browser->rows;
	const struct row *row = row_list_selected_row(rows);

	if (row_list_take_key(rows, key))
		return;
	if ((key == 'd' || key == 'k') && rows->only_binary)
		set_filter(rows, &rows->only_binary, NULL);
	else if (key == 'k')
		set_filter(rows, &rows->only_binary, KERNEL_NAME);
	else if (key == 'd' || key == 'a' || key == PRESS_ENTER)
		act_on_code(browser, key);
	else if (key == 't' && rows->settings.only_thread)
		zoom_to_thread(browser, NULL);
	else if (key == 't' && row)
		choose_thread(browser, row->context);
	else if (key == PRESS_ESCAPE || key == PRESS_LEFT)
		zoom_out(browser);
	else if (key == '\t' || key == PRESS_BACK_TAB)
		switch_event(rows, key == PRESS_BACK_TAB);
	else if (key == 'i')
		show_header(browser);
	if (key == 'g') {
		rows->settings.graph.order =
			profile_starts_at_callers(&rows->settings) ? ORDER_CALLEE : ORDER_CALLER;
		row_list_rebuild(rows);
	}
	browser->has_quit |= key == 'q';
	browser->is_frozen ^= key == 'f' && browser->settings.is_live;
	browser->wants_zeroing |= key == 'z' && browser->settings.is_live;
}

static void search_code(struct browser *browser, bool backwards)
{
	if (browser->sought.count &&
	    !code_view_search(array_last(&browser->code), buffer_text(&browser->sought), backwards))
		say(browser, "No line has that.");
}

static void take_code_key(struct browser *browser, int key)
{
	struct code_view *view = array_last(&browser->code);
	const struct annotated_function *function = &view->annotation.function;
	const struct listed_instruction *instruction = code_view_selected(view);

	if (code_view_take_key(view, key))
		return;
	if (key == PRESS_ENTER && instruction->has_target) {
		annotate(browser,
			 locations_in_binary(browser->rows.session->locations, function->binary,
					     instruction->target),
			 function->event);
	} else if (key == 'n' || key == 'N') {
		search_code(browser, key == 'N');
	} else if (key == 'q' || key == PRESS_ESCAPE || key == PRESS_LEFT) {
		code_view_free(view);
		browser->has_quit = !--browser->code.count && browser->settings.first_function;
	}
}

static void take_typed_key(struct browser *browser, int key)
{
	struct buffer *typed = &browser->typed;

	browser->is_typing = key != PRESS_ENTER && key != PRESS_ESCAPE;
	if (key == PRESS_ESCAPE)
		typed->count = 0;
	else if (key == PRESS_ERASE)
		while (typed->count && (typed->items[--typed->count] & 0xc0) == 0x80)
			;
	else if (key < PRESS_UP && iswprint((wint_t)key))
		buffer_format(typed, "%lc", (wint_t)key);
	if (!browser->code.count) {
		browser->rows.scroll.selected = 0;
		set_filter(&browser->rows, &browser->rows.only_matching, buffer_text(typed));
	} else if (key == PRESS_ENTER) {
		browser->sought.count = 0;
		buffer_add(&browser->sought, typed->items, typed->count);
		search_code(browser, false);
	}
}

static void show_help(struct browser *browser)
{
	struct sheet *sheet = &browser->sheet;

	sheet->heading = " Keys";
	if (!browser->code.count) {
		sheet_add_text(sheet, browser->settings.is_live ? help_for_live_rows : "");
		sheet_add_text(sheet, help_for_rows);
		return;
	}
	sheet_add_text(sheet, help_for_code);
	sheet_add_text(sheet, annotation_legend);
	sheet_add_text(sheet, annotation_legend_of_cycles);
}

static void take_key(struct browser *browser, int key)
{
	struct sheet *sheet = &browser->sheet;

	browser->message.count = 0;
	if (browser->is_typing) {
		take_typed_key(browser, key);
	} else if (sheet->heading) {
		if (sheet->is_menu && key == PRESS_ENTER)
			zoom_to_thread(browser,
				       browser->threads.items[sheet->scroll.selected].thread);
		if (!sheet_take_key(sheet, key))
			sheet_close(sheet);
	} else if (key == '?' || key == 'h') {
		show_help(browser);
	} else if (key == 'w') {
		sheet->heading = " Warnings";
		sheet_add_text(sheet, browser->warnings.count ? buffer_text(&browser->warnings)
							      : "There are none.");
	} else if (key == '/') {
		browser->is_typing = true;
		browser->typed.count = 0;
	} else {
		(browser->code.count ? take_code_key : take_row_key)(browser, key);
	}
}

static void add_title(struct buffer *out, const struct browser *browser)
{
	const struct row_list *rows = &browser->rows;
	const struct thread *thread = rows->settings.only_thread;
	uint64_t lost = reader_lost_samples(rows->session->reader);

	if (browser->code.count) {
		const struct annotated_function *function =
			&array_last(&browser->code)->annotation.function;

		buffer_format(out, "%s  %s, %" PRIu64 " samples of %s", function->name,
			      function->binary->short_name, function->weight.samples,
			      session_event_name(rows->session, function->event));
		return;
	}
	if (!rows->table.event)
		return;
	if (browser->is_partial)
		buffer_format(out, "Still reading; these are the first %.0f%%. ",
			      browser->read_percent);
	buffer_format(out, "Samples: %" PRIu64 " of ", rows->table.event->total.samples);
	report_table_add_events(out, &rows->table);
	if (rows->profile->events.count > 1)
		buffer_format(out, " (%td of %zu)",
			      rows->table.event - rows->profile->events.items + 1,
			      rows->profile->events.count);
	if (rows->settings.graph.style != GRAPH_NONE)
		buffer_add_text(out, profile_starts_at_callers(&rows->settings) ? ", callees"
										: ", callers");
	if (thread)
		buffer_format(out, ", Thread: %s(%d)", thread->comm, thread->tid);
	if (rows->only_binary)
		buffer_format(out, ", DSO: %s", rows->only_binary);
	if (rows->only_matching)
		buffer_format(out, ", Filter: %s", rows->only_matching);
	if (lost)
		buffer_format(out, ", lost: %" PRIu64, lost);
	buffer_add_text(out, browser->is_frozen ? ", frozen" : "");
}

static void draw(struct browser *browser)
{
	struct buffer text = { 0 };

	screen_begin();
	add_title(&text, browser);
	screen_put(TITLE_LINE, STYLE_PLAIN, buffer_text(&text), 0);
	if (browser->sheet.heading)
		sheet_draw(&browser->sheet);
	else if (browser->code.count)
		code_view_draw(array_last(&browser->code));
	else
		row_list_draw(&browser->rows);
	text.count = 0;
	if (browser->is_typing)
		buffer_format(&text, "/%s_", buffer_text(&browser->typed));
	else
		buffer_add_text(&text, browser->message.count ? buffer_text(&browser->message)
				       : browser->sheet.heading
					       ? "Press Esc to go back"
					       : "Press '?' for help on key bindings");
	screen_put((long)screen_room(), STYLE_BAR, buffer_text(&text), 0);
	screen_show();
	browser->needs_drawing = false;
	array_free(&text);
}

struct browser *browser_open(struct session *session, const struct tally *tally,
			     const struct browser_settings *settings, struct error *error)
{
	struct browser *browser = allocate_zeroed(1, sizeof *browser);

	browser->settings = *settings;
	browser->sources =
		(struct source_files){ settings->symfs, settings->annotation.source_prefix,
				       .stripped_folders = settings->annotation.stripped_folders };
	browser->rows = (struct row_list){ session, tally, settings->layout,
					   .settings = settings->profile };
	browser->needs_drawing = true;
	if (!screen_open(error)) {
		free(browser);
		return NULL;
	}
	row_list_rebuild(&browser->rows);
	if (!settings->first_function || open_code(browser, settings->first_function, error))
		return browser;
	browser_close(browser);
	return NULL;
}

bool browser_take_keys(struct browser *browser, enum key_wait wait)
{
	if (browser->needs_drawing)
		draw(browser);
	for (int key = screen_next_key(wait == WAIT_FOR_A_KEY); key != PRESS_NOTHING;
	     key = browser->has_quit ? PRESS_NOTHING : screen_next_key(false)) {
		browser->needs_drawing = true;
		browser->has_quit = key == PRESS_QUIT;
		if (key != PRESS_RESIZE && key != PRESS_QUIT)
			take_key(browser, key);
	}
	if (browser->needs_drawing && !browser->has_quit)
		draw(browser);
	return !browser->has_quit;
}

const struct thread *browser_refresh(struct browser *browser)
{
	row_list_rebuild(&browser->rows);
	array_for_each (view, &browser->code)
		annotation_weigh(&view->annotation, browser->rows.tally, browser->rows.session);
	browser->needs_drawing = true;
	return browser->rows.settings.only_thread;
}

void browser_set_part_read(struct browser *browser, double percent)
{
	browser->is_partial = percent < 100;
	browser->read_percent = percent;
	browser->needs_drawing = true;
}

/* A menu's threads must stay as they are. */
bool browser_is_frozen(const struct browser *browser)
{
	return browser->is_frozen || browser->sheet.is_menu;
}

bool browser_wants_zeroing(struct browser *browser)
{
	bool wants = browser->wants_zeroing;

	browser->wants_zeroing = false;
	return wants;
}

void browser_close(struct browser *browser)
{
	screen_close();
	array_for_each (view, &browser->code)
		code_view_free(view);
	array_free(&browser->code);
	row_list_free(&browser->rows);
	source_files_free(&browser->sources);
	sheet_close(&browser->sheet);
	array_free(&browser->threads);
	array_free(&browser->typed);
	array_free(&browser->sought);
	array_free(&browser->message);
	array_free(&browser->warnings);
	free(browser);
}
