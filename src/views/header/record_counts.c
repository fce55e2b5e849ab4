#include "views/header/record_counts.h"

#include "base/statistics.h"

#include <inttypes.h>

static void print_count(FILE *out, const char *name, uint64_t count)
{
	fprintf(out, "%20s events: %10" PRIu64, name, count);
}

void record_counts_print_types(FILE *out, const struct session *session, bool shows_empty)
{
	const struct reader_totals *totals = reader_totals(session->reader);

	fputs("\nAggregated stats:\n", out);
	print_count(out, "TOTAL", totals->records);
	for (uint32_t type = 0; type < RECORD_TYPE_COUNT; type++) {
		uint64_t count = totals->records_by_type[type];

		if ((!count && !shows_empty) || !record_type_name(type))
			continue;
		fputc('\n', out);
		print_count(out, record_type_name(type), count);
		if (count)
			fprintf(out, "  (%4.1f%%)", percent_of(count, totals->records));
	}
	fputc('\n', out);
}

bool record_counts_print(FILE *out, struct session *session, bool shows_empty, struct error *error)
{
	ARRAY(uint64_t) samples = { 0 };
	struct resolved_sample resolved;
	enum read_result result;

	while ((result = session_next(session, &resolved, error)) == READ_ONE) {
		array_grow_zeroed(&samples, resolved.sample.event->index + (size_t)1);
		samples.items[resolved.sample.event->index]++;
	}
	array_grow_zeroed(&samples, session->recording->events.count);
	if (result == READ_END)
		record_counts_print_types(out, session, shows_empty);
	for (size_t i = 0; result == READ_END && i < samples.count; i++) {
		if (!samples.items[i] && !shows_empty)
			continue;
		fprintf(out, "%s stats:\n", session->recording->events.items[i]->name);
		print_count(out, "SAMPLE", samples.items[i]);
		fputc('\n', out);
	}
	array_free(&samples);
	return result == READ_END;
}
