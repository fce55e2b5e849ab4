#include "views/flame/flame_heading.h"

#include "base/text.h"

enum { LONGEST_TITLE = 200 };

/* With these flags of record, a command only says for how long. */
static bool names_a_target(const char *word)
{
	static const char *const names[] = { "pid", "tid", "all-cpus", "cpu", "uid", "cgroup" };

	if (*word != '-')
		return false;
	for (size_t i = 0; word[1] == '-' && i < COUNT_OF(names); i++)
		if (text_starts_with(word + 2, names[i]) && strchr("=", word[2 + strlen(names[i])]))
			return true;
	/* Others that take no value may come first. */
	return strspn(word + 1 + strspn(word + 1, "bdgiqsvBNPTW"), "aptuCG");
}

static const char *name_processes(const struct flame *flame, struct arena *arena)
{
	const struct flame_series *busiest = NULL;
	struct map pids = { 0 };

	array_for_each (series, &flame->series) {
		if (series->is_base)
			continue;
		*map_slot(&pids, (uint32_t)series->pid, 0) = true;
		if (!busiest ||
		    (series->event == *flame->events.items) >
			    (busiest->event == *flame->events.items) ||
		    (series->event == busiest->event && series->period > busiest->period))
			busiest = series;
	}

	size_t count = pids.count;

	map_free(&pids);
	if (!busiest)
		return NULL;
	return count == 1 ? arena_format(arena, "%s (%d)", busiest->process, busiest->pid)
			  : arena_format(arena, "%s (%d) and %zu other process%s", busiest->process,
					 busiest->pid, count - 1, count > 2 ? "es" : "");
}

const char *flame_title(const struct flame *flame, const struct recording *recording,
			struct arena *arena)
{
	const char *title = NULL;

	array_for_each (word, &recording->command_line) {
		if (!title && names_a_target(*word))
			return name_processes(flame, arena);
		if (title && strlen(title) < LONGEST_TITLE)
			title = arena_format(arena, "%s%s%s", title, *title ? " " : "", *word);
		else if (!title && text_equals(*word, "--"))
			title = "";
	}
	if (title && *title)
		return text_printable(arena, title);
	return recording->command_line.count ? name_processes(flame, arena) : NULL;
}

const char *flame_filters(const struct filter_options *options, struct arena *arena)
{
	const struct {
		const char *flag;
		const struct text_list *values;
	} lists[] = { { "pid", &options->pids },	{ "tid", &options->tids },
		      { "comms", &options->comms },	{ "dsos", &options->dsos },
		      { "symbols", &options->symbols }, { "cpu", &options->cpus } };
	struct buffer text = { 0 };

	for (size_t i = 0; i < COUNT_OF(lists); i++)
		array_for_each (value, lists[i].values)
			buffer_format(&text, " --%s %s", lists[i].flag, *value);
	if (options->times)
		buffer_format(&text, " --time %s", options->times);

	const char *filters =
		text_printable(arena, arena_copy_string(arena, buffer_text(&text) + !!text.count));

	array_free(&text);
	return filters;
}
