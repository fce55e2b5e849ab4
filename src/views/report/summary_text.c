#include "views/report/summary_text.h"

#include "analysis/profile/frame_names.h"
#include "base/statistics.h"
#include "base/text.h"
#include "views/doctor/finding_text.h"
#include "views/text/amount.h"
#include "views/text/short_name.h"

#include <inttypes.h>

enum { FUNCTIONS = 8, LINES = 5, PATHS = 3, WAITS = 4, FINDINGS = 2 };
enum { SHARE_WIDTH = 9, WIDEST_PLACE = 28, LINES_OF_A_PATH = 2 };

struct screen {
	struct buffer *out;
	size_t width;
};

static void add_padded(struct buffer *out, const char *text, size_t width)
{
	size_t start = out->count;

	short_name_add(out, text, width);
	buffer_fill(out, ' ', width - size_min(width, text_width(buffer_text(out) + start)) + 2);
}

static void end_line(const struct screen *screen, const char *text)
{
	const uint8_t *before = memrchr(screen->out->items, '\n', screen->out->count);
	size_t start = before ? (size_t)(before + 1 - screen->out->items) : 0;
	size_t taken = text_width(buffer_text(screen->out) + start);

	short_name_add(screen->out, text, size_max(screen->width, taken + 1) - taken);
	buffer_add_text(screen->out, "\n");
}

/* What stands before the function: its line, the cause of its wait, or else its binary. */
static const char *place_of(const struct hot_spot *spot, struct arena *arena)
{
	if (spot->file)
		return arena_format(arena, "%s:%u", text_base_name(spot->file), spot->line);
	return spot->cause ? spot->cause : spot->binary;
}

static void add_spots(const struct screen *screen, const struct hot_spots *spots, size_t most,
		      uint64_t whole, bool with_totals)
{
	const size_t count = size_min(spots->count, most);
	struct arena arena = { 0 };
	size_t widest = 0;

	for (size_t i = 0; i < count; i++)
		widest = size_max(widest, text_width(place_of(&spots->items[i], &arena)));
	for (const struct hot_spot *spot = spots->items; count && spot < spots->items + count;
	     spot++) {
		buffer_format(screen->out, "%6.1f%%  ", percent_of(spot->self.period, whole));
		if (with_totals)
			buffer_format(screen->out, "%5.1f%%  ", percent_of(spot->total, whole));
		add_padded(screen->out, place_of(spot, &arena),
			   size_min(widest, size_min(WIDEST_PLACE, screen->width / 4)));
		end_line(screen, arena_format(&arena, "%s%s", spot->function,
					      spot->is_inlined ? INLINED_MARK : ""));
	}
	arena_free(&arena);
}

static void add_path(const struct screen *screen, const struct hot_path *path)
{
	const size_t room = screen->width - SHARE_WIDTH - strlen(" < ...");
	struct buffer name = { 0 };
	size_t taken = 0, line = 1;
	bool goes_on = !path->is_whole;

	for (size_t i = 0; i < path->length; i++) {
		/* Callers that are inlined would take all the room. */
		if (i && path->frames[i].is_inlined)
			continue;
		name.count = 0;
		buffer_add_text(&name, i ? "← " : "");
		short_name_add(&name, path->frames[i].function, room / 2);
		if (path->frames[i].repeats)
			buffer_format(&name, " ×%u", path->frames[i].repeats);

		size_t width = text_width(buffer_text(&name)) + 1;

		if (i && taken + width > room && line++ == LINES_OF_A_PATH) {
			goes_on = true;
			break;
		}
		if (i && taken + width > room) {
			buffer_format(screen->out, "\n%*s", SHARE_WIDTH - 1, "");
			taken = 0;
		}
		buffer_format(screen->out, " %s", buffer_text(&name));
		taken += width;
		if (!goes_on && text_equals(path->frames[i].function, "main"))
			break;
	}
	buffer_add_text(screen->out, goes_on ? " ← …\n" : "\n");
	array_free(&name);
}

static void add_paths(const struct screen *screen, const struct event_summary *event)
{
	const size_t count = size_min(event->paths.count, PATHS);

	buffer_add_text(screen->out,
			count ? "\nHottest paths, to their callers\n"
			      : "\nNo paths, as there are no stacks. Record with -g.\n");
	for (size_t i = 0; i < count; i++) {
		const struct hot_path *path = &event->paths.items[i];

		buffer_format(screen->out, "%6.1f%% ",
			      percent_of(path->weight.period, event->total.period));
		add_path(screen, path);
	}
}

static void add_event(const struct screen *screen, const struct event_summary *event)
{
	buffer_format(screen->out, "%" PRIu64 " samples of %s, ", event->total.samples,
		      event->name);
	amount_add(screen->out, (double)event->total.period, event->counts_nanoseconds);
	buffer_add_text(screen->out,
			" in all\n\nHottest functions, by themselves and with their callees\n");
	add_spots(screen, &event->functions, FUNCTIONS, event->total.period, true);
	buffer_add_text(screen->out, event->lines.count
					     ? "\nHottest lines\n"
					     : "\nNo lines, as the code has no debug info.\n");
	add_spots(screen, &event->lines, LINES, event->total.period, false);
	add_paths(screen, event);
}

static void add_findings(const struct screen *screen, const struct findings *findings,
			 const char *name)
{
	struct arena arena = { 0 };
	size_t shown = 0;

	buffer_add_text(screen->out, "\n");
	array_for_each (finding, &findings->all)
		if (shown < FINDINGS && finding_is_notable(finding)) {
			buffer_add_text(screen->out, shown++ ? "" : "What is wrong\n");
			finding_text_add_paragraph(screen->out, finding_headline(finding, &arena),
						   screen->width);
		}
	if (!findings->all.count)
		buffer_add_text(screen->out, "Nothing is wrong with the recording.\n");
	else if (shown == findings->all.count)
		buffer_format(screen->out, "  `plumb doctor -i %s` has the remedy.\n", name);
	else
		buffer_format(screen->out,
			      shown ? "  `plumb doctor -i %s` has the remedy, and %zu more.\n"
				    : "`plumb doctor -i %s` has minor findings: %zu.\n",
			      name, findings->all.count - shown);
	arena_free(&arena);
}

void summary_text_add(struct buffer *out, const struct summary *summary, const char *name,
		      size_t width)
{
	const struct screen screen = { out, width };

	if (summary->events.count)
		add_event(&screen, summary->events.items);
	else
		buffer_format(out, "%s has no samples%s.\n", name,
			      summary->waited ? " on the CPU" : "");
	if (summary->events.count > 1)
		buffer_format(out, "\nThat is the first of %zu events. --json has all.\n",
			      summary->events.count);
	if (summary->waited) {
		buffer_add_text(out, "\nWaits, of ");
		amount_add(out, (double)summary->waited, true);
		buffer_add_text(out, " in all threads\n");
		add_spots(&screen, &summary->waits, WAITS, summary->waited, false);
	}
	add_findings(&screen, &summary->findings, name);
}
