#include "perfdata/read/gaps.h"

#include <fcntl.h>

enum { MOST_CPUS = 1 << 16 };

static void add_span(struct gaps *gaps, struct time_span span)
{
	while (gaps->spans.count && array_last(&gaps->spans)->until >= span.from) {
		struct time_span last = gaps->spans.items[--gaps->spans.count];

		span.from = last.from < span.from ? last.from : span.from;
		span.until = last.until > span.until ? last.until : span.until;
	}
	array_push(&gaps->spans, span);
}

void gaps_add_record(struct gaps *gaps, const struct record *record)
{
	struct time_span span;

	if (!gaps->is_complete && record_decode_gap(record, &span))
		add_span(gaps, span);
}

/* The times of a CPU's last two samples. */
struct recent_times {
	uint64_t latest, before;
};

/* A LOST record is timed just after the first sample that fitted again, so the gap may lie ahead of
 * that one. */
void gaps_read(struct gaps *gaps, int fd)
{
	struct error error;
	struct reader *reader = reader_open(fcntl(fd, F_DUPFD_CLOEXEC, 0),
					    &(struct reader_settings){ .name = "" }, &error);
	struct recent_times *by_cpu = allocate_zeroed(MOST_CPUS, sizeof *by_cpu);
	struct record_origin origin;
	struct record record;
	struct sample sample;

	while (reader && reader_next(reader, &record, &error) == READ_ONE) {
		if (record.type == PERF_RECORD_SAMPLE && sample_decode(&record, &sample)) {
			struct recent_times *recent = &by_cpu[(uint32_t)sample.cpu % MOST_CPUS];

			*recent = (struct recent_times){ sample.time, recent->latest };
		} else if (record.type == PERF_RECORD_LOST &&
			   record_decode_origin(&record, &origin)) {
			add_span(gaps, (struct time_span){ by_cpu[origin.cpu % MOST_CPUS].before,
							   origin.time });
		} else {
			gaps_add_record(gaps, &record);
		}
	}
	free(by_cpu);
	reader_close(reader);
	gaps->is_complete = true;
}

/* A gap starts and ends at a record that was not lost, so touching its ends does not count. */
bool gaps_touch(const struct gaps *gaps, struct time_span span)
{
	size_t low = 0, high = gaps->spans.count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (gaps->spans.items[middle].until <= span.from)
			low = middle + 1;
		else
			high = middle;
	}
	return low < gaps->spans.count && gaps->spans.items[low].from < span.until;
}

void gaps_free(struct gaps *gaps)
{
	array_free(&gaps->spans);
}
