#include "views/script_fields.h"

#include "base/text.h"

#include <strings.h>

/* In the order of their bits. */
static const struct {
	const char *name;
	uint64_t needs; /* of the event's sample_type */
} known[] = {
	{ "comm", 0 },
	{ "pid", PERF_SAMPLE_TID },
	{ "tid", PERF_SAMPLE_TID },
	{ "cpu", PERF_SAMPLE_CPU },
	{ "misc", 0 },
	{ "time", PERF_SAMPLE_TIME },
	{ "period", 0 },
	{ "event", 0 },
	{ "addr", PERF_SAMPLE_ADDR },
	{ "ip", PERF_SAMPLE_IP },
	{ "sym", 0 },
	{ "symoff", 0 },
	{ "dso", 0 },
	{ "srcline", 0 },
	{ "trace", 0 },
	{ "brstack", PERF_SAMPLE_BRANCH_STACK },
	{ "brstacksym", PERF_SAMPLE_BRANCH_STACK },
};

static unsigned field_named(const char *name)
{
	for (size_t i = 0; i < COUNT_OF(known); i++)
		if (strcasecmp(known[i].name, name) == 0)
			return 1U << i;
	return 0;
}

static bool apply_list(struct script_fields *fields, size_t class, const char *list,
		       struct error *error)
{
	char *copy = copy_string(list), *rest = copy;
	unsigned plain = 0, added = 0, removed = 0;
	bool parsed = true;

	for (const char *word; parsed && (word = text_next_item(&rest, ","));) {
		unsigned *set = *word == '+' ? &added : *word == '-' ? &removed : &plain;
		unsigned field = field_named(word + (set != &plain));

		*set |= field;
		parsed =
			field ||
			fail(error,
			     "the field '%s' is unknown or not supported\n"
			     "  There are comm, pid, tid, cpu, misc, time, period, event, addr, ip, sym, symoff,\n"
			     "  dso, srcline, trace, brstack and brstacksym.",
			     word);
	}
	free(copy);
	if (plain && (added || removed))
		return fail(error, "'%s' mixes plain fields with +fields or -fields", list);

	__typeof__(*fields->by_class) *choice = &fields->by_class[class];

	if (added || removed) {
		choice->added = (choice->added | added) & ~removed;
		choice->removed = (choice->removed & ~added) | removed;
	} else {
		choice->replaces_default = true;
		choice->added = plain;
		choice->removed = 0;
	}
	return parsed;
}

bool script_fields_parse(struct script_fields *fields, const char *text, struct error *error)
{
	static const char *const prefixes[CLASS_COUNT] = { "hw:", "sw:", "trace:" };

	for (size_t class = 0; class < CLASS_COUNT; class ++)
		if (text_starts_with(text, prefixes[class]))
			return apply_list(fields, class, text + strlen(prefixes[class]), error);
	if (!text[strspn(text, ", ")])
		return fail(error, "there is no field in '%s'", text);
	for (size_t class = 0; class < CLASS_COUNT; class ++)
		if (!apply_list(fields, class, text, error))
			return false;
	return true;
}

enum event_class event_class_of(const struct event *event)
{
	if (event->attr.type == PERF_TYPE_TRACEPOINT)
		return CLASS_TRACEPOINT;
	return event->attr.type == PERF_TYPE_SOFTWARE ? CLASS_SOFTWARE : CLASS_HARDWARE;
}

static unsigned default_fields(const struct event *event, bool hides_stacks)
{
	const unsigned always = FIELD_COMM | FIELD_TID | FIELD_CPU | FIELD_TIME | FIELD_EVENT;
	const unsigned code = FIELD_IP | FIELD_SYM | FIELD_SYMOFF | FIELD_DSO;

	if (event_class_of(event) != CLASS_TRACEPOINT)
		return always | FIELD_PERIOD | code;
	return always | FIELD_TRACE | (event_has_stacks(event) && !hides_stacks ? code : 0);
}

static const char *how_to_record(uint64_t field)
{
	if (field == PERF_SAMPLE_CPU)
		return "\n  Record with --sample-cpu.";
	return field == PERF_SAMPLE_BRANCH_STACK ? "\n  Record with -b or -j." : "";
}

bool script_fields_of_event(const struct script_fields *fields, const struct event *event,
			    bool hides_stacks, bool others_have_branches, unsigned *chosen,
			    struct error *error)
{
	const __typeof__(*fields->by_class) *choice = &fields->by_class[event_class_of(event)];

	*chosen = ((choice->replaces_default ? 0 : default_fields(event, hides_stacks)) |
		   choice->added) &
		  ~choice->removed;
	if (event_class_of(event) != CLASS_TRACEPOINT)
		*chosen &= ~(unsigned)FIELD_TRACE;
	for (size_t i = 0; i < COUNT_OF(known); i++) {
		if (!known[i].needs || (event_fields(event) & known[i].needs))
			continue;
		if ((choice->added >> i & 1) &&
		    !(others_have_branches && known[i].needs == PERF_SAMPLE_BRANCH_STACK))
			return fail(
				error,
				"cannot print the field '%s': the samples of '%s' do not have it%s",
				known[i].name, event->name, how_to_record(known[i].needs));
		*chosen &= ~(1U << i);
	}
	return true;
}

bool script_fields_ask_for(const struct script_fields *fields, enum script_field field)
{
	for (size_t class = 0; class < CLASS_COUNT; class ++)
		if (fields->by_class[class].added & field)
			return true;
	return false;
}
