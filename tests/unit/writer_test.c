#include "testing.h"

#include "base/file.h"
#include "perfdata/write/writer.h"
#include "reading.h"

#include <sys/mman.h>
#include <unistd.h>

enum { FIRST_ID = 7, ROUNDS = 3, RECORDS_A_ROUND = 60 };

struct trip {
	struct recording recording;
	struct writer *writer;
	int fd;
	char *path;
	struct buffer sent;
	struct random random;
	uint64_t time;
};

static void describe(struct recording *recording)
{
	recording->made_by_plumb = true;
	static const char *const names[] = { "cpu-clock", "page-faults:u" };

	for (size_t i = 0; i < COUNT_OF(names); i++) {
		struct perf_event_attr attr = {
			.size = sizeof attr,
			.config = i,
			.sample_type = PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_TIME | PERF_SAMPLE_RAW,
			.sample_id_all = 1,
		};
		struct event *event = recording_add_event(recording, &attr);

		event->name = names[i];
		event->resolved_chains = i == 0;
		recording_add_event_id(recording, event, FIRST_ID + i);
		recording_add_event_id(recording, event, FIRST_ID + COUNT_OF(names) + i);
	}
	recording->hostname = "host";
	recording->arch = "x86_64";
	recording->cpus_online = 3;
	recording->is_about_branches = true;
	recording->cpus_available = 4;
	array_push(&recording->command_line, "plumb");
	array_push(&recording->command_line, "two words");
	array_push(&recording->binaries,
		   (struct recorded_binary){ .path = "/bin/a", .build_id = { 3, { 1, 2, 3 } } });
}

/* The writer makes a pipe's form only on a FIFO or on standard output. */
static struct writer *open_on_output(struct trip *trip, struct error *error)
{
	int output = dup(STDOUT_FILENO);

	assert_int_equal(dup2(trip->fd, STDOUT_FILENO), STDOUT_FILENO);

	struct writer *writer = writer_open("-", &trip->recording, NULL, error);

	assert_int_equal(dup2(output, STDOUT_FILENO), STDOUT_FILENO);
	close(output);
	return writer;
}

static void trip_start(struct trip *trip, bool pipe, uint32_t level)
{
	struct error error;

	*trip = (struct trip){ .fd = memfd_create("written", MFD_CLOEXEC) };
	trip->path = format_string("/proc/self/fd/%d", trip->fd);
	describe(&trip->recording);
	trip->recording.compression.level = level;
	trip->writer = pipe ? open_on_output(trip, &error)
			    : writer_open(trip->path, &trip->recording, NULL, &error);
	expect(trip->writer, "%s", error.message);
}

/* Random bytes do not compress, so these records span the writer's compressed ones. */
static void write_round(struct trip *trip)
{
	struct buffer *out = writer_records(trip->writer);
	struct error error;

	for (unsigned i = 0; i < RECORDS_A_ROUND; i++) {
		size_t start = record_begin(out, PERF_RECORD_SAMPLE, PERF_RECORD_MISC_USER);
		uint32_t size = i % 10 ? 4 + 8 * i : RECORD_MAX_SIZE - 28;

		buffer_add_u64(out, FIRST_ID + i % 4);
		buffer_add_u64(out, ++trip->time);
		buffer_add_u32(out, size);
		random_fill(&trip->random, array_extend(out, size), size);
		record_end(out, start);
		buffer_add(&trip->sent, out->items + start, out->count - start);
	}
	expect(writer_flush(trip->writer, &error), "%s", error.message);
}

static void check_events(const struct recording *read, const struct recording *written)
{
	assert_true(read->made_by_plumb);
	assert_string_equal(read->arch, written->arch);
	assert_int_equal(read->events.count, written->events.count);
	for (size_t i = 0; i < written->events.count; i++) {
		const struct event *got = read->events.items[i], *sent = written->events.items[i];

		assert_memory_equal(&got->attr, &sent->attr, sizeof sent->attr);
		assert_string_equal(got->name, sent->name);
		assert_int_equal(got->resolved_chains, sent->resolved_chains);
	}
}

static void check_features(const struct recording *read, bool pipe)
{
	assert_string_equal(read->hostname, "host");
	assert_true(read->cpus_online == 3 && read->cpus_available == 4);
	assert_true(read->is_about_branches);
	assert_int_equal(read->command_line.count, 2);
	assert_string_equal(read->command_line.items[1], "two words");
	if (pipe)
		return;
	assert_int_equal(read->binaries.count, 1);
	assert_string_equal(read->binaries.items[0].path, "/bin/a");
	assert_string_equal(build_id_text(&read->binaries.items[0].build_id).hex, "010203");
}

static void read_back(const struct trip *trip, bool pipe, bool finished)
{
	struct buffer stored = { 0 }, received = { 0 };
	struct reading reading;
	struct record record;

	assert_true(file_read(trip->path, &stored));
	assert_int_equal(stored.count, writer_bytes_written(trip->writer));
	reading_open(&reading, stored, pipe ? THROUGH_PIPE : AS_FILE);
	while (reading_next(&reading, &record)) {
		assert_int_equal(record.event->index, (record.time - 1) % 2);
		buffer_add(&received, record.body.at - RECORD_HEADER_SIZE,
			   RECORD_HEADER_SIZE + record.body.left);
	}
	expect(!reading.failed, "%s", reading.error.message);
	assert_int_equal(received.count, trip->sent.count);
	assert_memory_equal(received.items, trip->sent.items, trip->sent.count);
	assert_int_equal(reading.notice_count, !finished);
	assert_int_equal(reader_layout(reading.reader)->is_pipe, pipe);
	assert_int_equal(reader_totals(reading.reader)->records_by_type[RECORD_COMPRESSED] > ROUNDS,
			 trip->recording.compression.level > 0);
	check_events(reader_recording(reading.reader), &trip->recording);
	if (finished)
		check_features(reader_recording(reading.reader), pipe);
	reading_close(&reading);
	array_free(&stored);
	array_free(&received);
}

static void check_round_trip(bool pipe, uint32_t level)
{
	struct error error;
	struct trip trip;

	trip_start(&trip, pipe, level);
	for (int round = 0; round < ROUNDS; round++) {
		write_round(&trip);
		if (!pipe) /* as a recorder that is killed now would leave it */
			read_back(&trip, false, false);
	}
	expect(writer_finish(trip.writer, &error), "%s", error.message);
	read_back(&trip, pipe, true);
	writer_free(trip.writer);
	recording_free(&trip.recording);
	array_free(&trip.sent);
	free(trip.path);
	close(trip.fd);
}

TEST(a_file_reads_back_after_every_flush)
{
	check_round_trip(false, 0);
}

TEST(a_compressed_file_reads_back_after_every_flush)
{
	check_round_trip(false, 1);
}

TEST(a_pipe_reads_back)
{
	check_round_trip(true, 0);
}

TEST(a_compressed_pipe_reads_back)
{
	check_round_trip(true, 1);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_file_reads_back_after_every_flush),
		cmocka_unit_test(a_compressed_file_reads_back_after_every_flush),
		cmocka_unit_test(a_pipe_reads_back),
		cmocka_unit_test(a_compressed_pipe_reads_back),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
