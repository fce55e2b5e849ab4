#include "views/memory/sharing_text.h"

#include "base/statistics.h"
#include "views/text/short_name.h"
#include "views/text/stack_text.h"

#include <inttypes.h>

enum { NAME_WIDTH = 30, OBJECT_WIDTH = 18, SOURCE_WIDTH = 22 };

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

/* Those that another core answered: on another socket, and on the same. */
static void name_contended(const struct printer *printer, struct named_count *columns)
{
	const bool is_by_peer = printer->settings->measure == BY_PEER;

	columns[0] = is_by_peer ? (struct named_count){ "RmtPeer", COUNT_REMOTE_PEER }
				: (struct named_count){ "RmtHitm", COUNT_REMOTE_HITM };
	columns[1] = is_by_peer ? (struct named_count){ "LclPeer", COUNT_LOCAL_PEER }
				: (struct named_count){ "LclHitm", COUNT_LOCAL_HITM };
}

static void print_lines(const struct printer *printer)
{
	struct named_count contended[2];

	name_contended(printer, contended);

	const struct named_count columns[] = {
		contended[1],
		contended[0],
		{ "Records", COUNT_RECORDS },
		{ "Loads", COUNT_LOADS },
		{ "Stores", COUNT_STORES },
		{ "StL1Hit", COUNT_STORES_L1 },
		{ "StL1Mis", COUNT_STORES_MISSED },
		{ "StN/A", COUNT_STORES_UNKNOWN },
		{ "FB", COUNT_FILL_BUFFER },
		{ "L1", COUNT_L1 },
		{ "L2", COUNT_L2 },
		{ "LclHit", COUNT_L3 },
		{ "RmtHit", COUNT_REMOTE_HIT },
		{ "LclDram", COUNT_LOCAL_RAM },
		{ "RmtDram", COUNT_REMOTE_RAM },
	};
	const enum contention_measure measure = printer->settings->measure;
	FILE *out = printer->out;

	print_title(out, "Shared Data Cache Line Table");
	fprintf(out, "#\n# Index  %18s    Share    Total", "Address");
	for (size_t i = 0; i < COUNT_OF(columns); i++)
		fprintf(out, "  %7s", columns[i].name);
	fputs("  Data Object\n#\n", out);
	array_for_each (line, &printer->sharing->lines) {
		const uint64_t count = contention_of(&line->counts, measure);

		fprintf(out, "%7td  %#18" PRIx64 "  %6.2f%%  %7" PRIu64,
			line - printer->sharing->lines.items, line->address,
			percent_of(count, contention_of(&printer->sharing->total, measure)), count);
		for (size_t i = 0; i < COUNT_OF(columns); i++)
			fprintf(out, "  %7" PRIu64, line->counts.of[columns[i].count]);
		fprintf(out, "  %s\n", line->object);
	}
}

static void add_cell(struct printer *printer, const char *text, size_t width)
{
	struct buffer *line = &printer->text;

	buffer_add_text(line, "  ");

	const size_t start = line->count;

	short_name_add(line, text, printer->layout->has_whole_names ? SIZE_MAX : width);
	buffer_fill(line, ' ', width - size_min(width, text_width(buffer_text(line) + start)));
}

static void add_code(struct printer *printer, const struct line_side *side, struct arena *arena)
{
	struct locations *locations = printer->session->locations;
	const struct frame *frame = locations_lines(locations, side->location).frames;

	if (printer->settings->by_code) {
		buffer_format(&printer->text, "  %#18" PRIx64, side->ip);
		add_cell(printer, frame->function ? frame->function : "[unknown]", NAME_WIDTH);
	}
	if (printer->settings->by_code || printer->settings->by_binary)
		add_cell(printer, location_binary_name(&locations->all.items[side->location]),
			 OBJECT_WIDTH);
	if (printer->settings->by_code && !printer->layout->hides_source)
		add_cell(printer,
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
		fprintf(printer->out, "%18.2f%%  %s\n", share, buffer_text(&printer->text));
	}
}

static void print_side(struct printer *printer, const struct cache_line *line,
		       const struct line_side *side, const struct named_count *shares)
{
	struct buffer *text = &printer->text;
	struct arena arena = { 0 };

	text->count = 0;
	for (; shares->name; shares++)
		buffer_format(
			text, "  %6.2f%%",
			percent_of(side->counts.of[shares->count], line->counts.of[shares->count]));
	buffer_format(text, "  %#6x", side->offset);
	for (size_t i = 0; i < LATENCY_KINDS; i++)
		buffer_format(text, "  %7" PRIu64,
			      side->latencies[i].count
				      ? side->latencies[i].sum / side->latencies[i].count
				      : 0);
	buffer_format(text, "  %7" PRIu64 "  %4zu", side->counts.of[COUNT_RECORDS],
		      side->cpus.count);
	if (printer->settings->by_pid)
		buffer_format(text, "  %7d", side->pid);
	if (printer->settings->by_tid)
		buffer_format(text, "  %7d:%-15s", side->tid, side->comm);
	add_code(printer, side, &arena);
	buffer_format(text, "  %s", *side->data ? side->data : "-");
	for (size_t i = 0; printer->layout->lists_cpus && i < side->cpus.count; i++)
		buffer_format(text, "%s%u", i ? "," : "  on CPUs ", side->cpus.items[i]);
	fprintf(printer->out, "%s\n", buffer_text(text));
	print_stacks(printer, side);
	arena_free(&arena);
}

static void print_sides(struct printer *printer)
{
	const struct sharing_settings *settings = printer->settings;
	struct named_count shares[6] = { [2] = { "StL1Hit", COUNT_STORES_L1 },
					 { "StL1Mis", COUNT_STORES_MISSED },
					 { "StN/A", COUNT_STORES_UNKNOWN } };
	FILE *out = printer->out;

	name_contended(printer, shares);
	print_title(out, "Shared Cache Line Distribution Pareto");
	fputs("# The shares are of each line's. RmtCyc, LclCyc and LoadCyc are the mean cycles of its loads.\n#\n#",
	      out);
	for (size_t i = 0; shares[i].name; i++)
		fprintf(out, "%*s", i ? 9 : 8, shares[i].name);
	fprintf(out, "  Offset   RmtCyc   LclCyc  LoadCyc  Records  CPUs%s%s",
		settings->by_pid ? "      Pid" : "",
		settings->by_tid ? "      Tid:Command        " : "");
	if (settings->by_code)
		fprintf(out, "  %18s  %-*s", "Code address", NAME_WIDTH, "Symbol");
	if (settings->by_code || settings->by_binary)
		fprintf(out, "  %-*s", OBJECT_WIDTH, "Shared Object");
	if (settings->by_code && !printer->layout->hides_source)
		fprintf(out, "  %-*s", SOURCE_WIDTH, "Source:Line");
	fputs("  Data\n", out);
	array_for_each (line, &printer->sharing->lines) {
		fprintf(out, "\nLine %td, at %#" PRIx64 " in %s\n",
			line - printer->sharing->lines.items, line->address, line->object);
		for (size_t i = 0; shares[i].name; i++)
			fprintf(out, "%9" PRIu64, line->counts.of[shares[i].count]);
		fputc('\n', out);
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
