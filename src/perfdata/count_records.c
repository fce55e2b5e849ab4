#include "perfdata/count_records.h"

enum { NAME_SIZE = 16, MOST_COUNTS = 1 << 24 };
enum { TAG_GROUPING, TAG_INTERVAL, TAG_SCALE, TAG_CACHE_LEVEL };

static void add_u16(struct buffer *out, uint16_t value)
{
	buffer_fill(out, 0, sizeof value);
	buffer_set_u16(out, out->count - sizeof value, value);
}

static void encode_units(struct buffer *out, const struct event *event)
{
	uint64_t scale;
	size_t start = record_begin_update(out, event, EVENT_UPDATE_UNIT);

	buffer_add_padded(out, event->unit ? event->unit : "", 8);
	record_end(out, start);
	start = record_begin_update(out, event, EVENT_UPDATE_SCALE);
	memcpy(&scale, &event->scale, sizeof scale);
	buffer_add_u64(out, scale);
	record_end(out, start);
}

static bool is_of_cpus(const struct count_table *table)
{
	return table->owners.count && table->owners.items->cpu >= 0;
}

bool count_records_encode_start(struct buffer *out, const struct recording *recording,
				const struct count_table *table, struct count_settings settings)
{
	size_t threads = is_of_cpus(table) ? 1 : table->owners.count;
	size_t cpus = is_of_cpus(table) ? table->owners.count : 1;

	if (threads * (8 + NAME_SIZE) + cpus * 2 + 32 > RECORD_MAX_SIZE)
		return false;
	array_for_each (event, &recording->events)
		encode_units(out, *event);

	size_t start = record_begin(out, RECORD_THREAD_MAP, 0);

	buffer_add_u64(out, threads);
	for (size_t i = 0; i < threads; i++) {
		char name[NAME_SIZE] = "";

		memcpy(name, table->owners.items[i].name,
		       strnlen(table->owners.items[i].name, NAME_SIZE - 1));
		buffer_add_u64(out, (uint64_t)(int64_t)table->owners.items[i].tid);
		buffer_add(out, name, NAME_SIZE);
	}
	record_end(out, start);

	start = record_begin(out, RECORD_CPU_MAP, 0);
	add_u16(out, 0); /* a list */
	add_u16(out, (uint16_t)cpus);
	for (size_t i = 0; i < cpus; i++)
		add_u16(out, is_of_cpus(table) ? (uint16_t)table->owners.items[i].cpu : UINT16_MAX);
	record_end(out, start);

	start = record_begin(out, RECORD_STAT_CONFIG, 0);
	buffer_add_words(out,
			 (uint64_t[]){ 3, TAG_GROUPING,
				       settings.grouping <= COUNTS_BY_DIE ? settings.grouping
									  : COUNTS_TOGETHER,
				       TAG_INTERVAL, settings.interval_ms, TAG_SCALE,
				       settings.scales },
			 7);
	record_end(out, start);
	return true;
}

void count_records_encode_round(struct buffer *out, const struct recording *recording,
				const struct count_table *table, uint64_t time, bool is_final)
{
	for (size_t i = 0; i < table->counts.count; i++) {
		const struct count *count = &table->counts.items[i];
		size_t row = i / table->event_count;

		if (count->state != COUNT_OPENED)
			continue;

		size_t start = record_begin(out, RECORD_STAT, 0);

		buffer_add_u64(out, recording->events.items[i % table->event_count]->ids.items[0]);
		buffer_add_u32(out, (uint32_t)table->owners.items[row].cpu);
		buffer_add_u32(out, is_of_cpus(table) ? 0 : (uint32_t)row);
		buffer_add_words(out, (uint64_t[]){ count->value, count->enabled, count->running },
				 3);
		record_end(out, start);
	}

	size_t start = record_begin(out, RECORD_STAT_ROUND, 0);

	buffer_add_words(out, (uint64_t[]){ is_final, time }, 2);
	record_end(out, start);
}

static void decode_threads(struct count_reader *reader, struct cursor *body)
{
	reader->threads.count = 0;
	for (uint64_t left = cursor_u64(body); left && !body->overrun; left--) {
		struct count_owner thread = { .pid = -1, .tid = (int32_t)cursor_u64(body) };
		const uint8_t *name = cursor_take(body, NAME_SIZE);

		if (name)
			memcpy(thread.name, name, NAME_SIZE);
		array_push(&reader->threads, thread);
	}
}

/* perf 6.5 put two ways ahead of that by core, and a tag for one of them. */
static void decode_settings(struct count_settings *settings, struct cursor *body)
{
	uint64_t grouping = COUNTS_TOGETHER, shift = 0;

	for (uint64_t left = cursor_u64(body); left && !body->overrun; left--) {
		uint64_t tag = cursor_u64(body), value = cursor_u64(body);

		grouping = tag == TAG_GROUPING ? value : grouping;
		settings->interval_ms = tag == TAG_INTERVAL ? value : settings->interval_ms;
		settings->scales = tag == TAG_SCALE ? value : settings->scales;
		shift = tag == TAG_CACHE_LEVEL ? 2 : shift;
	}
	if (grouping > COUNTS_BY_DIE)
		grouping =
			grouping - shift - COUNTS_BY_CORE < 2 ? grouping - shift : COUNTS_TOGETHER;
	settings->grouping = (enum count_grouping)grouping;
}

static bool decode_count(struct count_reader *reader, const struct recording *recording,
			 struct cursor *body)
{
	struct count_table *table = &reader->table;
	const struct event *event = recording_find_event(recording, cursor_u64(body));
	uint32_t cpu = cursor_u32(body), thread = cursor_u32(body);

	if (!table->owners.count)
		table->event_count = recording->events.count;
	if (!event || event->index >= table->event_count || table->counts.count > MOST_COUNTS)
		return false;

	size_t row = map_number(&reader->row_by_place, cpu, thread, table->owners.count);

	if (row == table->owners.count) {
		struct count_owner owner = thread < reader->threads.count
						   ? reader->threads.items[thread]
						   : (struct count_owner){ .tid = -1 };

		/* In a recording of threads, older perfs give the CPU as 0. */
		owner.cpu = owner.tid < 0 ? (int32_t)cpu : -1;
		count_table_add_row(table, &owner);
	}

	struct count *count = &count_table_row(table, row)[event->index];

	count->value = cursor_u64(body);
	count->enabled = cursor_u64(body);
	count->running = cursor_u64(body);
	count->state = COUNT_OPENED;
	return true;
}

enum count_news count_reader_take(struct count_reader *reader, const struct recording *recording,
				  const struct record *record)
{
	struct cursor body = record->body;

	if (record->type == RECORD_THREAD_MAP) {
		decode_threads(reader, &body);
	} else if (record->type == RECORD_STAT_CONFIG) {
		decode_settings(&reader->settings, &body);
	} else if (record->type == RECORD_STAT && !decode_count(reader, recording, &body)) {
		return COUNTS_ARE_MALFORMED;
	} else if (record->type == RECORD_STAT_ROUND) {
		reader->is_final = cursor_u64(&body);
		reader->time = cursor_u64(&body);
	}
	return body.overrun			   ? COUNTS_ARE_MALFORMED
	       : record->type == RECORD_STAT_ROUND ? COUNTS_END_ROUND
						   : COUNTS_GO_ON;
}

void count_reader_free(struct count_reader *reader)
{
	count_table_free(&reader->table);
	array_free(&reader->threads);
	map_free(&reader->row_by_place);
}
