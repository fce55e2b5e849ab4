#include "perfdata/event_lines.h"

#include "base/text.h"
#include "perfdata/attr_text.h"
#include "perfdata/tracing_data.h"

#include <inttypes.h>

struct event_detail event_lines_detail(const char *flag)
{
	return (struct event_detail){ .frequency = text_equals(flag, "-F"),
				      .attributes = text_equals(flag, "-v"),
				      .groups = text_equals(flag, "-g") };
}

static void print_trace_fields(FILE *out, const struct tracepoint *format)
{
	const char *before = "trace_fields: ";

	if (!format) {
		fputs("(not a tracepoint)", out);
		return;
	}
	for (const struct tracepoint_field *field = format->fields;
	     field < format->fields + format->field_count; field++)
		if (!text_starts_with(field->name, "common_")) {
			fprintf(out, "%s%s", before, field->name);
			before = ",";
		}
	if (*before != ',')
		fputs("(no trace field)", out);
}

static void print_event(FILE *out, const struct recording *recording, const struct event *event,
			struct event_detail detail)
{
	const struct event_group *group =
		detail.groups && event->group && event->group->count > 1 ? event->group : NULL;

	if (group && event->index == group->first)
		fprintf(out, "%s{", group->name ? group->name : "");
	fputs(event->name, out);
	if (detail.attributes)
		attr_text_print(out, event, ATTR_AS_LIST);
	else if (detail.frequency)
		fprintf(out, ": sample_%s=%" PRIu64, event->attr.freq ? "freq" : "period",
			(uint64_t)event->attr.sample_period);
	if (detail.trace_fields) {
		fputs(detail.attributes || detail.frequency ? ", " : ": ", out);
		print_trace_fields(out, tracing_data_format_of(recording, event));
	}
	if (!group)
		fputc('\n', out);
	else
		fputs(event->index + 1 == group->first + group->count ? "}\n" : ",", out);
}

void event_lines_print(FILE *out, const struct recording *recording, struct event_detail detail)
{
	array_for_each (event, &recording->events)
		print_event(out, recording, *event, detail);
}
