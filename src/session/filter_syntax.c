#include "session/filter_syntax.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"

#include <ctype.h>
#include <errno.h>

#define FILE_PREFIX "file://"

static bool add_lines_of(struct interner *names, const char *path, struct error *error)
{
	struct buffer text = { 0 };
	bool added =
		file_read(path, &text) || fail(error, "cannot read %s: %s", path, strerror(errno));

	if (added && memchr(text.items, '\0', text.count))
		added = fail(error, "%s is not a list of names in UTF-8: it has NUL bytes", path);
	if (added) {
		char *rest = text_after_bom((char *)text.items);

		for (char *line; (line = text_next_item(&rest, "\r\n"));)
			intern_text(names, line);
	}
	array_free(&text);
	return added;
}

/* Cuts off the next name. A comma inside brackets, as in a template's arguments, is part of it. */
static char *next_name(char **list)
{
	char *name = *list;
	int depth = 0;

	for (char *at = name; at && *at; at++) {
		depth += (*at == '<' && strchr(at, '>')) - (*at == '>' && depth);
		if (*at == ',' && !depth) {
			*at = '\0';
			*list = at + 1;
			return name;
		}
	}
	*list = NULL;
	return name;
}

static bool filter_add_names(struct interner *names, const char *list, struct error *error)
{
	char *copy = copy_string(list), *rest = copy;
	bool added = true;

	for (char *item; added && (item = next_name(&rest));) {
		const char *name = text_next_item(&item, "");

		if (name && text_starts_with(name, FILE_PREFIX))
			added = add_lines_of(names, name + strlen(FILE_PREFIX), error);
		else if (name)
			intern_text(names, name);
	}
	free(copy);
	return added && (names->values.count || fail(error, "'%s' names nothing", list));
}

bool filter_add_numbers(struct number_set *set, const char *list, struct error *error)
{
	char *copy = copy_string(list), *rest = copy;
	bool valid = true;

	for (char *item; valid && (item = text_next_item(&rest, ","));) {
		struct number_range range;

		valid = text_to_range(item, &range.first, &range.last);
		if (valid)
			array_push(&set->ranges, range);
	}
	free(copy);
	return (valid && set->ranges.count) ||
	       fail(error, "'%s' is not a list of numbers, such as 0,2-4", list);
}

/* Leaves `ns` as it is for empty text. A double would lose the last digits. */
static bool parse_seconds(char *text, uint64_t *ns)
{
	const char *whole = strsep(&text, ".");
	uint64_t seconds, unit = NS_PER_SECOND;

	if (!*whole && !text)
		return true;
	if (!text_to_u64(whole, &seconds) || seconds >= UINT64_MAX / NS_PER_SECOND)
		return false;
	*ns = seconds * NS_PER_SECOND;
	for (; text && isdigit((unsigned char)*text) && unit > 1; text++)
		*ns += (uint64_t)(*text - '0') * (unit /= 10);
	return !text || !*text;
}

static bool parse_absolute_range(char *text, struct number_range *range)
{
	char *start = strsep(&text, ",");

	*range = (struct number_range){ 0, UINT64_MAX };
	return text && parse_seconds(start, &range->first) && parse_seconds(text, &range->last) &&
	       range->first <= range->last;
}

static bool parse_share(char *text, const struct recording *recording, struct number_range *range)
{
	bool is_span = strchr(text, '-');
	const char *first = strsep(&text, "/-");
	double from = 0, to;
	uint64_t slice = 1;

	if (is_span ? !text_to_percent(first, &from) || !text_to_percent(text, &to)
		    : !text_to_percent(first, &to) || (text && !text_to_u64(text, &slice)))
		return false;
	if (!is_span) {
		from = to * ((double)slice - 1);
		to += from;
	}

	double length = (double)(recording->last_sample_time - recording->first_sample_time);

	if (from < 0 || from >= to || to > 100.000001)
		return false;
	range->first = recording->first_sample_time + (uint64_t)(length * from / 100 + 0.5);
	/* Slices do not overlap, and the last has the last sample. */
	range->last =
		to >= 100 ? UINT64_MAX
			  : recording->first_sample_time + (uint64_t)(length * to / 100 + 0.5) - 1;
	return true;
}

static bool filter_add_times(struct number_set *set, const char *ranges,
			     const struct recording *recording, struct error *error)
{
	bool in_percent = strchr(ranges, '%');

	if (in_percent && recording->last_sample_time <= recording->first_sample_time)
		return fail(
			error,
			"this recording does not say how long it is, so percentages cannot work\n"
			"  Give START,STOP in seconds, as `plumb script` prints them.");

	char *copy = copy_string(ranges), *rest = copy;
	bool valid = true;

	for (char *item; valid && (item = text_next_item(&rest, in_percent ? "," : " "));) {
		struct number_range range;

		valid = in_percent ? parse_share(item, recording, &range)
				   : parse_absolute_range(item, &range);
		if (valid)
			array_push(&set->ranges, range);
	}
	free(copy);
	return valid ||
	       fail(error,
		    "'%s' is not a time range\n"
		    "  Give START,STOP in seconds with no space, or shares such as 10%%/2 or 0%%-10%%.",
		    ranges);
}

static bool add_names(struct interner *names, const struct text_list *lists, struct error *error)
{
	array_for_each (list, lists)
		if (!filter_add_names(names, *list, error))
			return false;
	return true;
}

static bool add_numbers(struct number_set *set, const struct text_list *lists, struct error *error)
{
	array_for_each (list, lists)
		if (!filter_add_numbers(set, *list, error))
			return false;
	return true;
}

/* Leaves of the chosen CPUs those that are on the socket. */
static bool keep_socket(struct number_set *cpus, const char *text,
			const struct recording *recording, struct error *error)
{
	struct number_set kept = { 0 };
	uint64_t socket;

	if (!text_to_u64(text, &socket))
		return fail(error, "--socket-filter: '%s' is not a number", text);
	for (size_t cpu = 0; cpu < recording->topology.by_cpu.count; cpu++)
		if ((uint64_t)recording->topology.by_cpu.items[cpu].socket == socket &&
		    number_set_takes(cpus, cpu))
			array_push(&kept.ranges, (struct number_range){ cpu, cpu });
	array_free(&cpus->ranges);
	*cpus = kept;
	return kept.ranges.count ||
	       fail(error, "--socket-filter: the recording has no such CPU on socket %s", text);
}

static void find_addresses(struct filter *filter, uint64_t range)
{
	array_for_each (symbol, &filter->symbols.values) {
		char *end;
		uint64_t address = strtoull(symbol->bytes, &end, 16);

		if (!*end && text_starts_with(symbol->bytes, "0x"))
			array_push(&filter->addresses.ranges,
				   (struct number_range){ address,
							  address + (range ? range - 1 : 0) });
	}
}

bool filter_parse(struct filter *filter, const struct filter_options *options,
		  const struct recording *recording, struct error *error)
{
	if ((options->cpus.count || options->socket) &&
	    !recording_has_field(recording, PERF_SAMPLE_CPU))
		return fail(
			error,
			"--cpu: the samples do not say which CPU they are from\n  Record with --sample-cpu.");
	filter->part_of_symbol = options->part_of_symbol;
	filter->hidden = options->hidden;
	if (!add_names(&filter->symbols, &options->symbols, error))
		return false;
	find_addresses(filter, options->address_range);
	return add_names(&filter->comms, &options->comms, error) &&
	       add_names(&filter->dsos, &options->dsos, error) &&
	       add_numbers(&filter->pids, &options->pids, error) &&
	       add_numbers(&filter->tids, &options->tids, error) &&
	       add_numbers(&filter->cpus, &options->cpus, error) &&
	       (!options->socket ||
		keep_socket(&filter->cpus, options->socket, recording, error)) &&
	       (!options->parallelisms ||
		filter_add_numbers(&filter->parallelisms, options->parallelisms, error)) &&
	       (!options->times ||
		filter_add_times(&filter->times, options->times, recording, error));
}

#define LISTS_OF(options)                                                                          \
	{                                                                                          \
		&(options)->comms, &(options)->dsos, &(options)->symbols, &(options)->pids,        \
			&(options)->tids, &(options)->cpus                                         \
	}

struct filter_options filter_options_copy(const struct filter_options *options)
{
	struct filter_options copy = *options;
	struct text_list *lists[] = LISTS_OF(&copy);

	for (size_t i = 0; i < COUNT_OF(lists); i++)
		if (lists[i]->items)
			lists[i]->items = copy_bytes(lists[i]->items,
						     lists[i]->capacity * sizeof *lists[i]->items);
	return copy;
}

void filter_options_free(struct filter_options *options)
{
	struct text_list *lists[] = LISTS_OF(options);

	for (size_t i = 0; i < COUNT_OF(lists); i++)
		array_free(lists[i]);
}
