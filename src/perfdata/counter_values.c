#include "perfdata/counter_values.h"

#include "perfdata/format.h"

/* A group has its times once, ahead of the values. A lone counter has them after its value. */
struct counter_values counter_values_decode(struct cursor *body, uint64_t read_format)
{
	size_t times = size_of_words(
		read_format & (PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING));
	bool is_group = read_format & PERF_FORMAT_GROUP;
	uint64_t count = is_group ? cursor_u64(body) : 1;
	size_t before_id = sizeof(uint64_t) + (is_group ? 0 : times);
	size_t size = before_id + size_of_words(read_format & (PERF_FORMAT_ID | PERF_FORMAT_LOST));

	cursor_take(body, is_group ? times : 0);
	return (struct counter_values){ cursor_split(body, count, size), size,
					read_format & PERF_FORMAT_ID ? before_id : 0 };
}

struct counter_value counter_values_next(struct counter_values *values)
{
	struct cursor counter = cursor_split(&values->rest, 1, values->size);
	struct cursor id = cursor_slice(counter, values->id_offset, sizeof(uint64_t));

	return (struct counter_value){ cursor_u64(&counter),
				       values->id_offset ? cursor_u64(&id) : 0 };
}
