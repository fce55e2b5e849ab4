#include "views/script/samples_json.h"

#include "base/file.h"
#include "perfdata/tracing_data.h"
#include "views/text/json.h"
#include "views/tracepoint/tracepoint_plain.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <time.h>

enum { FLUSH_AT = 64 * 1024 };

struct converter {
	struct session *session;
	struct json json;
	struct buffer text, value;
	struct frame_refs frames;
};

static void add_known_text(struct json *json, const char *key, const char *text)
{
	json_add_text(json, key, text ? text : "");
}

static void add_header(struct json *json, const struct session *session)
{
	const struct recording *recording = session->recording;
	struct file_section data = reader_layout(session->reader)->data;
	char date[32] = "";
	struct tm time;

	if (gmtime_r(&session->modified.tv_sec, &time))
		strftime(date, sizeof date, "%FT%TZ", &time);
	json_begin_object(json, "headers");
	json_add_count(json, "header-version", 1);
	json_add_text(json, "captured-on", date);
	json_add_count(json, "data-offset", data.offset);
	json_add_count(json, "data-size", data.size);
	json_add_count(json, "feat-offset", data.offset + data.size);
	add_known_text(json, "hostname", recording->hostname);
	add_known_text(json, "os-release", recording->os_release);
	add_known_text(json, "arch", recording->arch);
	add_known_text(json, "cpu-desc", recording->cpu_description);
	add_known_text(json, "cpuid", recording->cpu_id);
	json_add_count(json, "nrcpus-online", recording->cpus_online);
	json_add_count(json, "nrcpus-avail", recording->cpus_available);
	add_known_text(json, "perf-version", recording->version);
	json_begin_list(json, "cmdline");
	array_for_each (word, &recording->command_line)
		json_add_text(json, NULL, *word);
	json_end_list(json);
	json_end_object(json);
}

static void add_frame(struct converter *converter, struct frame_ref ref, uint64_t address)
{
	struct locations *locations = converter->session->locations;
	const char *function = locations_names(locations, ref.location).frames[ref.depth].function;
	const struct binary *binary = locations->all.items[ref.location].binary;
	struct json *json = &converter->json;
	char ip[sizeof "0x" + 2 * sizeof address];

	snprintf(ip, sizeof ip, "0x%" PRIx64, address);
	json_begin_object(json, NULL);
	json_add_text(json, "ip", ip);
	if (function)
		json_add_text(json, "symbol", function);
	if (function && binary)
		json_add_text(json, "dso", binary->short_name);
	json_end_object(json);
}

static void add_fields(struct converter *converter, const struct sample *sample)
{
	const struct tracepoint *format =
		tracing_data_format_of(converter->session->recording, sample->event);

	for (size_t i = 0; format && i < format->field_count; i++) {
		if (text_starts_with(format->fields[i].name, "common_"))
			continue;
		converter->value.count = 0;
		tracepoint_plain_add_value(&converter->value, &format->fields[i], sample->raw);
		json_add_text(&converter->json, format->fields[i].name,
			      buffer_text(&converter->value));
	}
}

static void add_sample(struct converter *converter, const struct resolved_sample *resolved)
{
	const struct sample *sample = &resolved->sample;
	const uint64_t *addresses =
		session_frames(converter->session, resolved, &converter->frames);
	struct json *json = &converter->json;

	json_begin_object(json, NULL);
	json_add_count(json, "timestamp", sample->time);
	json_add_integer(json, "pid", sample->pid);
	json_add_integer(json, "tid", sample->tid);
	if (sample->cpu >= 0)
		json_add_integer(json, "cpu", sample->cpu);
	json_add_text(json, "comm", resolved->thread->comm);
	json_begin_list(json, "callchain");
	for (size_t i = 0; i < converter->frames.count; i++)
		add_frame(converter, converter->frames.items[i], addresses[i]);
	if (!converter->frames.count)
		add_frame(converter, (struct frame_ref){ resolved->location, 0 }, sample->ip);
	json_end_list(json);
	add_fields(converter, sample);
	json_end_object(json);
}

static bool flush(int fd, struct buffer *text, struct error *error)
{
	bool is_written = file_write_all(fd, text->items, text->count);

	text->count = 0;
	return is_written || fail(error, "cannot write the JSON: %s", strerror(errno));
}

bool samples_json_write(int fd, struct session *session, uint64_t *count, struct error *error)
{
	struct converter converter = { session,
				       .json = { &converter.text, .layout = JSON_INDENTED } };
	struct json *json = &converter.json;
	struct resolved_sample resolved;
	enum read_result result;

	json_begin_object(json, NULL);
	json_add_count(json, "linux-perf-json-version", 1);
	add_header(json, session);
	json_begin_list(json, "samples");
	while ((result = session_next(session, &resolved, error)) == READ_ONE &&
	       (converter.text.count < FLUSH_AT || flush(fd, &converter.text, error))) {
		add_sample(&converter, &resolved);
		++*count;
	}
	json_end_list(json);
	json_end_object(json);
	buffer_add_text(&converter.text, "\n");

	bool is_written = result == READ_END && flush(fd, &converter.text, error);

	array_free(&converter.text);
	array_free(&converter.value);
	array_free(&converter.frames);
	return is_written;
}
