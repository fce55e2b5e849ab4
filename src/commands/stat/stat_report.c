#include "cli/terminal.h"
#include "commands/common/reading.h"
#include "commands/stat/stat_rows.h"
#include "perfdata/count_records.h"
#include "views/stat/stat_text.h"

#include <locale.h>

struct stat_report {
	struct row_choice choice;
	struct recording described; /* borrows the topology, and keeps names */
	struct count_reader counts;
	struct count_table earlier;
	uint64_t earlier_time, rounds;
	struct stat_layout layout;
	struct stat_totals totals;
};

static const char *describe_command(struct stat_report *report, const struct recording *recording)
{
	const char *text = "";

	array_for_each (word, &recording->command_line)
		text = arena_format(&report->described.arena, "%s%s%s", text, *text ? " " : "",
				    *word);
	return arena_format(&report->described.arena, "'%s'", *text ? text : "pipe");
}

static bool prepare(struct stat_report *report, const struct recording *recording,
		    struct error *error)
{
	static const enum stat_rows recorded_rows[] = { STAT_BY_CPU, STAT_ONE_ROW, STAT_BY_SOCKET,
							STAT_BY_DIE, STAT_BY_CORE, STAT_BY_THREAD };
	const struct count_table *table = &report->counts.table;
	struct stat_event *events =
		arena_allocate(&report->described.arena, (table->event_count + 1) * sizeof *events);
	enum stat_rows rows = report->choice.rows ? report->choice.rows
						  : recorded_rows[report->counts.settings.grouping];
	bool is_of_cpus = table->owners.count && table->owners.items->cpu >= 0;

	if (rows == STAT_BY_CACHE || rows == STAT_BY_CLUSTER || rows == STAT_BY_NODE)
		return fail(
			error,
			"a recording does not say which CPUs share a cache, a cluster or a node\n"
			"  Give that flag to stat, or use --per-die.");
	if (rows != STAT_ONE_ROW && is_of_cpus == (rows == STAT_BY_THREAD))
		return fail(error, "the recording has counts of %s, so it cannot have those rows",
			    is_of_cpus ? "CPUs" : "threads");
	for (size_t i = 0; i < table->event_count; i++) {
		const struct event *event = recording->events.items[i];

		events[i] = (struct stat_event){ event->name, &event->attr, event->unit,
						 .scale = event->scale };
	}
	report->layout = (struct stat_layout){ .rows = rows,
					       .subject = describe_command(report, recording) };
	report->totals = (struct stat_totals){ events, table->event_count, rows,
					       .is_unscaled = !report->counts.settings.scales };
	report->choice.rows = rows;
	report->described.topology = recording->topology;
	stat_rows_label_cpus(report->choice, &report->described, &report->totals.cpu_labels);
	report->described.topology = (struct cpu_topology){ 0 };
	return true;
}

/* A counter that has no record could not be opened. */
static void mark_unsupported(struct count_table *table)
{
	for (size_t event = 0; event < table->event_count; event++) {
		bool is_anywhere = false;

		for (size_t row = 0; row < table->owners.count; row++)
			is_anywhere |= count_table_row(table, row)[event].state == COUNT_OPENED;
		for (size_t row = 0; !is_anywhere && row < table->owners.count; row++)
			count_table_row(table, row)[event].state = COUNT_UNSUPPORTED;
	}
}

static void print_round(struct stat_report *report)
{
	const struct count_reader *counts = &report->counts;
	const struct stat_circumstances none = { 0 };
	struct count_table latest = { 0 };

	count_table_advance(&latest, &report->earlier, &counts->table);
	mark_unsupported(&latest);
	stat_totals_add_run(&report->totals, &latest, counts->time - report->earlier_time);
	if (!counts->settings.interval_ms)
		stat_text_print(stderr, &report->layout, &report->totals, &none, false);
	else if (!counts->is_final)
		stat_text_print_interval(stderr, &report->layout, &report->totals, &none,
					 report->rounds, counts->time);
	stat_totals_clear(&report->totals);
	count_table_free(&latest);
	report->earlier_time = counts->time;
	report->rounds++;
}

static bool print_rounds(struct stat_report *report, struct reading *reading, struct error *error)
{
	const struct recording *recording = reader_recording(reading->reader);
	enum read_result result;
	struct record record;

	while ((result = reader_next(reading->reader, &record, error)) == READ_ONE) {
		enum count_news news = count_reader_take(&report->counts, recording, &record);

		if (news == COUNTS_ARE_MALFORMED) {
			reader_reject(reading->reader, &record, error);
			return false;
		}
		if (news != COUNTS_END_ROUND || !report->counts.table.owners.count)
			continue;
		if (!report->rounds && !prepare(report, recording, error))
			return false;
		print_round(report);
	}
	return result == READ_END &&
	       (report->rounds ||
		fail(error, "%s has no counts\n  Make it with `plumb stat record`.",
		     reading_name(reading)));
}

int command_stat_report(int argc, char **argv, const struct global_options *global)
{
	struct reading reading = reading_defaults(global);
	struct stat_report report = { .counts.settings = { COUNTS_TOGETHER, .scales = true } };
	const struct option_group groups[] = { { reading_input_options, &reading },
					       { row_options, &report.choice } };
	const struct command_line command = {
		.global = global,
		.usage = "plumb stat report [OPTIONS]",
		.summary =
			"Prints the counts that `plumb stat record` has stored, to standard error.",
		.groups = groups,
		.group_count = COUNT_OF(groups),
	};
	struct error error;
	int status;

	if (options_parse(&command, argc, argv, &status) < 0)
		return status;
	setlocale(LC_NUMERIC, "");
	reading.passes_all = true;

	bool printed = reading_open(&reading, &error) && print_rounds(&report, &reading, &error);

	count_reader_free(&report.counts);
	count_table_free(&report.earlier);
	array_free(&report.totals.cpu_labels);
	recording_free(&report.described);
	return reading_end(&reading, printed ? NULL : &error);
}
