#include "commands/report/report_summary.h"

#include "cli/terminal.h"
#include "views/report/summary_text.h"
#include "views/text/json.h"

bool report_summary_check(const struct report_settings *settings, struct error *error)
{
	const struct browser_settings *shown = &settings->view.shown;
	const struct {
		bool is_given;
		const char *flag;
	} others[] = {
		{ shown->profile.sort.sorted_by.count, "--sort" },
		{ shown->profile.sort.fields.count, "--fields" },
		{ settings->view.parent.is_set || shown->profile.needs_parent, "--parent" },
		{ settings->view.ignored_callees.is_set, "--ignore-callees" },
		{ shown->profile.percent_limit > 0, "--percent-limit" },
		{ shown->profile.is_relative, "--percentage" },
		{ shown->layout.separator, "-t" },
		{ shown->layout.is_hierarchy, "-H" },
		{ settings->view.measures.latency_first, "--latency" },
		{ settings->branches == CHOSEN_ON || settings->branch_history ||
			  settings->total_cycles,
		  "a report of branches" },
		{ settings->critical_path, "--critical-path" },
		{ settings->shows_threads, "-T" },
		{ settings->json && (settings->reading.header || settings->reading.header_only),
		  "--header" },
		{ settings->stats || settings->dumps || settings->tasks || settings->mappings,
		  "--stats, -D, --tasks or --mmaps" },
	};

	for (size_t i = 0; (settings->summary || settings->json) && i < COUNT_OF(others); i++)
		if (others[i].is_given)
			return fail(error, "%s cannot go with %s",
				    settings->json ? "--json" : "--summary", others[i].flag);
	return !settings->json || json_is_available(error);
}

bool report_summary(struct reading *reading, bool is_json, struct error *error)
{
	struct summary summary = { 0 };
	struct buffer text = { 0 };

	reading->settings.waits = WAITS_AT_PLACES;
	reading->settings.detail.lines = true;
	reading->settings.merges_kinds_of_core = true;
	reading->diagnosis.counts_missing_binaries = true;
	reading->tells_losses = false; /* they are among the findings */

	bool was_read = reading_start(reading, error) &&
			summary_read(&summary, &reading->diagnosis, &reading->progress, error);

	if (was_read) {
		const char *name = text_printable(&reading->paths, reading_name(reading));

		if (is_json)
			summary_json_add(&text, &summary);
		else
			summary_text_add(&text, &summary, name, terminal_width());
		fputs(buffer_text(&text), reading_output(reading));
	}
	summary_free(&summary);
	array_free(&text);
	return was_read;
}
