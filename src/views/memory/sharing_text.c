#include "views/memory/sharing_text.h"

#include "base/statistics.h"
#include "views/text/short_name.h"
#include "views/text/stack_text.h"

#include <inttypes.h>

enum { NAME_WIDTH = 30, OBJECT_WIDTH = 18, SOURCE_WIDTH = 22, SHARE_COUNT = 5 };

struct printer {
	FILE *out;
	const struct sharing *sharing;
	struct session *session;
	const struct sharing_settings *settings;
	const struct sharing_layout *layout;
	struct buffer text;
};

struct named_count {
	const char *name;
	enum access_count count;
};

static void print_title(FILE *out, const char *title)
{
	static const char rule[] = "=================================================";

	fprintf(out, "%s\n%*s\n%s\n", rule, (int)(sizeof rule + strlen(title)) / 2, title, rule);
}

static void print_count(FILE *out, const char *name, uint64_t count)
{
	fprintf(out, "  %-34s: %10" PRIu64 "\n", name, count);
}

static void print_counts(FILE *out, const struct access_counts *counts,
			 const struct named_count *names)
{
	for (; names->name; names++)
		print_count(out, names->name, counts->of[names->count]);
}

static void print_totals(FILE *out, const struct access_counts *total)
{
	static const struct named_count loads[] = {
		{ "Total records", COUNT_RECORDS }, { "Locked Load/Store Operations", COUNT_LOCKED }, { "Load Operations", COUNT_LOADS },
		{ "Loads - uncacheable", COUNT_LOADS_UNCACHED }, { "Loads - IO", COUNT_LOADS_IO }, { "Loads - Miss", COUNT_LOADS_MISSED },
		{ "Loads - no mapping", COUNT_LOADS_NOWHERE }, { "Load Fill Buffer Hit", COUNT_FILL_BUFFER }, { "Load L1D hit", COUNT_L1 }, { "Load L2D hit", COUNT_L2 }, { 0 },
	}, far_loads[] = {
		{ "Load Local HITM", COUNT_LOCAL_HITM }, { "Load Remote HITM", COUNT_REMOTE_HITM }, { "Load Remote HIT", COUNT_REMOTE_HIT },
		{ "Load Local DRAM", COUNT_LOCAL_RAM }, { "Load Remote DRAM", COUNT_REMOTE_RAM }, { "Load MESI State Exclusive", COUNT_EXCLUSIVE }, { "Load MESI State Shared", COUNT_SHARED }, { 0 },
	}, held_loads[] = {
		{ "Load access blocked by data", COUNT_BLOCKED_BY_DATA }, { "Load access blocked by address", COUNT_BLOCKED_BY_ADDRESS },
		{ "Load HIT Local Peer", COUNT_LOCAL_PEER }, { "Load HIT Remote Peer", COUNT_REMOTE_PEER }, { 0 },
	}, misses[] = {
		{ "LLC Misses to Local DRAM", COUNT_LOCAL_RAM }, { "LLC Misses to Remote DRAM", COUNT_REMOTE_RAM },
		{ "LLC Misses to Remote cache (HIT)", COUNT_REMOTE_HIT }, { "LLC Misses to Remote cache (HITM)", COUNT_REMOTE_HITM }, { 0 },
	}, stores[] = {
		{ "Store Operations", COUNT_STORES }, { "Store - uncacheable", COUNT_STORES_UNCACHED }, { "Store - no mapping", COUNT_STORES_NOWHERE },
		{ "Store L1D Hit", COUNT_STORES_L1 }, { "Store L1D Miss", COUNT_STORES_MISSED }, { "Store No available memory level", COUNT_STORES_UNKNOWN },
		{ "No Page Map Rejects", COUNT_UNMAPPED }, { "Unable to parse data source", COUNT_NEITHER }, { 0 },
	};
	uint64_t missed = 0;

	for (const struct named_count *miss = misses; miss->name; miss++)
		missed += total->of[miss->count];
	print_title(out, "Trace Event Information");
	print_counts(out, total, loads);
	print_count(out, "Load LLC hit", total->of[COUNT_L3] + total->of[COUNT_LOCAL_HITM]);
	print_counts(out, total, far_loads);
	print_count(out, "Load LLC Misses", missed);
	print_counts(out, total, held_loads);
	for (const struct named_count *miss = misses; miss->name; miss++)
		fprintf(out, "  %-34s: %10.1f%%\n", miss->name,
			percent_of(total->of[miss->count], missed));
	print_counts(out, total, stores);
}

static void print_shared_totals(FILE *out, const struct sharing *sharing)
{
	static const struct named_count loads[] = {
		{ "Load HITs on shared lines", COUNT_LOADS }, { "Fill Buffer Hits on shared lines", COUNT_FILL_BUFFER },
		{ "L1D hits on shared lines", COUNT_L1 }, { "L2D hits on shared lines", COUNT_L2 }, { 0 },
	}, stores[] = {
		{ "Store HITs on shared lines", COUNT_STORES }, { "Store L1D hits on shared lines", COUNT_STORES_L1 },
		{ "Store No available memory level", COUNT_STORES_UNKNOWN }, { "Total Merged records", COUNT_RECORDS }, { 0 },
	};
	struct access_counts sum = { 0 };
	uint64_t count = 0;

	array_for_each (line, &sharing->lines)
		if (contention_of(&line->counts, BY_ALL_HITM) ||
		    contention_of(&line->counts, BY_PEER)) {
			access_counts_add(&sum, &line->counts);
			count++;
		}
	print_title(out, "Global Shared Cache Line Event Information");
	print_count(out, "Total Shared Cache Lines", count);
	print_counts(out, &sum, loads);
	print_count(out, "LLC hits on shared lines", sum.of[COUNT_L3] + sum.of[COUNT_LOCAL_HITM]);
	print_count(out, "Load hits on peer cache or nodes", contention_of(&sum, BY_PEER));
	print_count(out, "Locked Access on shared lines", sum.of[COUNT_LOCKED]);
	print_count(out, "Blocked Access on shared lines",
		    sum.of[COUNT_BLOCKED_BY_DATA] + sum.of[COUNT_BLOCKED_BY_ADDRESS]);
	print_counts(out, &sum, stores);
}

/* Loads that another core answered: one on the same socket, or on another. */
static enum access_count contended(const struct printer *printer, bool is_remote)
{
	if (printer->settings->measure == BY_PEER)
		return is_remote ? COUNT_REMOTE_PEER : COUNT_LOCAL_PEER;
	return is_remote ? COUNT_REMOTE_HITM : COUNT_LOCAL_HITM;
}

/* As 0-3,8. */
static const char *list_ids(struct arena *arena, const struct ordered_ids *ids)
{
	struct buffer text = { 0 };

	for (size_t first = 0, last; first < ids->count; first = last + 1) {
		for (last = first;
		     last + 1 < ids->count && ids->items[last + 1] == ids->items[last] + 1;)
			last++;
		buffer_format(&text, "%s%u", first ? "," : "", ids->items[first]);
		if (last > first)
			buffer_format(&text, "-%u", ids->items[last]);
	}

	const char *list = arena_copy_string(arena, text.count ? buffer_text(&text) : "N/A");

	array_free(&text);
	return list;
}

static void print_lines(const struct printer *printer)
{
	const enum access_count columns[] = {
		contended(printer, false),
		contended(printer, true),
		COUNT_RECORDS,
		COUNT_LOADS,
		COUNT_STORES,
		COUNT_STORES_L1,
		COUNT_STORES_MISSED,
		COUNT_STORES_UNKNOWN,
		COUNT_FILL_BUFFER,
		COUNT_L1,
		COUNT_L2,
		COUNT_L3,
		COUNT_LOCAL_HITM,
		COUNT_REMOTE_HIT,
		COUNT_REMOTE_HITM,
		COUNT_LOCAL_RAM,
		COUNT_REMOTE_RAM,
	};
	static const char *const shares[] = { [BY_ALL_HITM] = "Tot",
					      [BY_LOCAL_HITM] = "Lcl",
					      [BY_REMOTE_HITM] = "Rmt",
					      [BY_PEER] = "Peer" };
	const enum contention_measure measure = printer->settings->measure;
	const char *kind = measure == BY_PEER ? "Peer" : "Hitm";
	struct arena arena = { 0 };
	FILE *out = printer->out;

	print_title(out, "Shared Data Cache Line Table");
	fprintf(out,
		"#\n#        ----------- Cacheline ----------  %7s  ------- Load %s -------    Total    Total    Total"
		"  --------- Stores --------  ----- Core Load Hit -----  - LLC Load Hit -  - RMT Load Hit -  -- Load Dram ---\n"
		"# Index             Address  Node  PA cnt  %7s    Total  Lcl%s  Rmt%s  records    Loads   Stores"
		"    L1Hit   L1Miss      N/A       FB       L1       L2   LclHit  LclHitm   RmtHit  RmtHitm      Lcl      Rmt  Data Object\n#\n",
		shares[measure], kind, measure == BY_PEER ? "Snoop" : kind, kind, kind);
	array_for_each (line, &printer->sharing->lines) {
		fprintf(out, "%7td  %#18" PRIx64 "  %4s  %6" PRIu64 "  %6.2f%%  %7" PRIu64,
			line - printer->sharing->lines.items, line->address,
			list_ids(&arena, &line->home.nodes), line->home.changes,
			percent_of(contention_of(&line->counts, measure),
				   contention_of(&printer->sharing->total, measure)),
			line->counts.of[columns[0]] + line->counts.of[columns[1]]);
		for (size_t i = 0; i < COUNT_OF(columns); i++)
			fprintf(out, "  %7" PRIu64, line->counts.of[columns[i]]);
		fprintf(out, "  %s\n", line->object);
	}
	arena_free(&arena);
}

static void add_cell(struct printer *printer, const char *gap, const char *text, size_t width)
{
	struct buffer *line = &printer->text;

	buffer_add_text(line, gap);

	const size_t start = line->count;

	short_name_add(line, text, printer->layout->has_whole_names ? SIZE_MAX : width);
	buffer_fill(line, ' ', width - size_min(width, text_width(buffer_text(line) + start)));
}

static void add_code(struct printer *printer, const struct line_side *side, struct arena *arena)
{
	struct locations *locations = printer->session->locations;
	const struct frame *frame = locations_lines(locations, side->location).frames;

	if (printer->settings->by_code) {
		buffer_add_text(&printer->text,
				locations->all.items[side->location].in_kernel ? "  [k]" : "  [.]");
		add_cell(printer, " ", frame->function ? frame->function : "[unknown]", NAME_WIDTH);
	}
	if (printer->settings->by_code || printer->settings->by_binary)
		add_cell(printer, "  ", location_binary_name(&locations->all.items[side->location]),
			 OBJECT_WIDTH);
	if (printer->settings->by_code && !printer->layout->hides_source)
		add_cell(printer, "  ",
			 frame->file ? arena_format(arena, "%s:%u", text_base_name(frame->file),
						    frame->line)
				     : "-",
			 SOURCE_WIDTH);
}

static void print_stacks(struct printer *printer, const struct line_side *side)
{
	for (size_t i = 0; i < side->stacks.count && i < printer->layout->most_stacks; i++) {
		const struct interned *stack =
			&printer->sharing->stacks.values.items[side->stacks.items[i].stack];
		const double share =
			percent_of(side->stacks.items[i].samples, side->counts.of[COUNT_RECORDS]);

		if (share < printer->layout->least_stack_share)
			return;
		printer->text.count = 0;
		stack_text_add_line(&printer->text, printer->session,
				    (struct stack){ stack->bytes, stack->size / sizeof(uint32_t) },
				    0);
		fprintf(printer->out, "%24.2f%%  %s\n", share, buffer_text(&printer->text));
	}
}

static void print_side(struct printer *printer, const struct cache_line *line,
		       const struct line_side *side, const enum access_count *shares)
{
	struct buffer *text = &printer->text;
	struct arena arena = { 0 };

	text->count = 0;
	for (size_t i = 0; i < SHARE_COUNT; i++)
		buffer_format(text, "  %6.2f%%",
			      percent_of(side->counts.of[shares[i]], line->counts.of[shares[i]]));
	buffer_format(text, "  %18s  %4s  %6" PRIu64, arena_format(&arena, "0x%x", side->offset),
		      list_ids(&arena, &side->home.nodes), side->home.changes);
	if (printer->settings->by_pid)
		buffer_format(text, "  %7d", side->pid);
	if (printer->settings->by_tid)
		buffer_format(text, "  %7d:%-15s", side->tid, side->comm);
	if (printer->settings->by_code)
		buffer_format(text, "  %#18" PRIx64, side->ip);
	for (size_t i = 0; i < LATENCY_KINDS; i++)
		buffer_format(text, "  %8.0f",
			      side->latencies[i].count ? (double)side->latencies[i].sum /
								 (double)side->latencies[i].count
						       : 0);
	buffer_format(text, "  %7" PRIu64 "  %8zu", side->counts.of[COUNT_RECORDS],
		      side->cpus.count);
	add_code(printer, side, &arena);
	buffer_format(text, "  %4s  %s", list_ids(&arena, &side->nodes),
		      *side->data ? side->data : "-");
	if (printer->layout->lists_cpus)
		buffer_format(text, "  on CPUs %s", list_ids(&arena, &side->cpus));
	fprintf(printer->out, "%7s%s\n", "", buffer_text(text));
	print_stacks(printer, side);
	arena_free(&arena);
}

static void print_heading_of_sides(const struct printer *printer)
{
	const struct sharing_settings *settings = printer->settings;
	const bool is_by_peer = settings->measure == BY_PEER;
	const char *kind = is_by_peer ? "peer" : "hitm";
	char *keys = format_string("%s%s%s", settings->by_pid ? "      Pid" : "",
				   settings->by_tid ? "      Tid:Command        " : "",
				   settings->by_code ? "        Code address" : "");
	FILE *out = printer->out;

	print_title(out, "Shared Cache Line Distribution Pareto");
	fprintf(out,
		"#\n#        %s  ------- Store Refs ------  --------- Data address ---------%*s  ---------- cycles ----------    Total       cpu\n"
		"#   Num  %s   L1 Hit  L1 Miss      N/A              Offset  Node  PA cnt%s  rmt %s  lcl %s      load  records       cnt",
		is_by_peer ? "-- Peer Snoop --" : "----- HITM -----", (int)strlen(keys), "",
		is_by_peer ? "    Rmt      Lcl" : "RmtHitm  LclHitm", keys, kind, kind);
	if (settings->by_code)
		fprintf(out, "      %-*s", NAME_WIDTH, "Symbol");
	if (settings->by_code || settings->by_binary)
		fprintf(out, "  %-*s", OBJECT_WIDTH, "Shared Object");
	if (settings->by_code && !printer->layout->hides_source)
		fprintf(out, "  %-*s", SOURCE_WIDTH, "Source:Line");
	fputs("  Node  Data\n#", out);
	free(keys);
}

static void print_sides(struct printer *printer)
{
	static const char rule[] =
		"  ----------------------------------------------------------------------";
	const enum access_count shares[SHARE_COUNT] = { contended(printer, true),
							contended(printer, false), COUNT_STORES_L1,
							COUNT_STORES_MISSED, COUNT_STORES_UNKNOWN };
	FILE *out = printer->out;

	print_heading_of_sides(printer);
	array_for_each (line, &printer->sharing->lines) {
		fprintf(out, "\n%s\n%7td", rule, line - printer->sharing->lines.items);
		for (size_t i = 0; i < SHARE_COUNT; i++)
			fprintf(out, "%9" PRIu64, line->counts.of[shares[i]]);
		fprintf(out, "  %#18" PRIx64 "\n%s\n", line->address, rule);
		array_for_each (side, &line->sides)
			print_side(printer, line, side, shares);
	}
}

void sharing_text_print(FILE *out, const struct sharing *sharing, struct session *session,
			const struct sharing_settings *settings,
			const struct sharing_layout *layout)
{
	struct printer printer = { out, sharing, session, settings, .layout = layout };

	print_totals(out, &sharing->total);
	fputc('\n', out);
	print_shared_totals(out, sharing);
	if (!layout->only_totals && sharing->lines.count) {
		fputc('\n', out);
		print_lines(&printer);
		fputc('\n', out);
		print_sides(&printer);
	}
	array_free(&printer.text);
}
