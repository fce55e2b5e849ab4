#include "base/running_kernel.h"
#include "record/recorder/recorder.h"
#include "record/sinks/file_sink.h"
#include "session/session.h"
#include "testing.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <unistd.h>

enum { FILES = 3, SAMPLES_IN_A_FILE = 200 };

static volatile unsigned long turns;

__attribute__((noinline, noreturn)) static void spin(void)
{
	for (;;)
		turns++;
}

struct found {
	uint64_t all, in_spin;
};

static struct found read_back(const char *path)
{
	const struct session_settings settings = { 0 };
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	struct resolved_sample resolved;
	struct found found = { 0 };
	struct error error;
	struct reader *reader =
		reader_open(dup(fd), &(struct reader_settings){ .name = path }, &error);
	struct session *session = reader ? session_open(reader, fd, &settings, &error) : NULL;

	expect(session, "%s", error.message);
	assert_true(session->recording->binaries.count > 0);
	for (; session_next(session, &resolved, &error) == READ_ONE; found.all++) {
		const char *name =
			locations_names(session->locations, resolved.location).frames->function;

		found.in_spin += name && text_equals(name, "spin") &&
				 text_equals(resolved.thread->comm, "exe");
	}
	session_close(session);
	close(fd);
	unlink(path);
	return found;
}

/* It attaches to `pid`, unless that is 0. */
static void record_into_several_files(char **command, pid_t pid)
{
	char folder[] = "/tmp/plumb-test-XXXXXX";
	struct file_sink files[FILES];
	struct recorder recorder;
	struct error error;
	uint64_t samples = 0;

	assert_non_null(mkdtemp(folder));
	for (size_t i = 0; i < FILES; i++)
		files[i] = (struct file_sink){ .path = format_string("%s/%zu", folder, i) };
	recorder_init(&recorder, command, NULL);
	recorder.settings.no_buildid_cache = true;
	if (pid)
		array_push(&recorder.target.pids, pid);
	expect(event_list_add(&recorder.events, "cpu-clock:u", &error) &&
		       recorder_prepare(&recorder, command, file_sink(files), &error) &&
		       recorder_start(&recorder, &error),
	       "%s", error.message);
	for (size_t i = 1; i <= FILES; i++) {
		uint64_t enough = store_totals(recorder.output.store).samples + SAMPLES_IN_A_FILE;

		while (store_totals(recorder.output.store).samples < enough)
			expect(recorder_step(&recorder, &error), "%s", error.message);
		if (i < FILES)
			expect(recorder_replace_sink(&recorder, file_sink(&files[i]), &error), "%s",
			       error.message);
	}
	recorder.ending_signal = SIGTERM;
	expect(recorder_run(&recorder, &error), "%s", error.message);
	recorder_close(&recorder, false);
	recorder_end(&recorder);
	for (size_t i = 0; i < FILES; i++) {
		file_sink_close(&files[i]);

		struct found found = read_back(files[i].path);

		expect(found.in_spin > found.all / 2, "file %zu lacks names", i);
		samples += found.all;
		free((char *)files[i].path);
	}
	assert_int_equal(samples, recorder.totals.samples);
	recorder_free(&recorder);
	rmdir(folder);
}

TEST(each_file_of_a_command_stands_alone)
{
	record_into_several_files(
		(char *[]){ (char[]){ "/proc/self/exe" }, (char[]){ "spin" }, NULL }, 0);
}

TEST(each_file_of_a_running_process_stands_alone)
{
	pid_t child;

	prctl(PR_SET_NAME, "exe");
	if (!(child = fork())) {
		prctl(PR_SET_PDEATHSIG, SIGKILL);
		spin();
	}
	record_into_several_files((char *[]){ NULL }, child);
	kill(child, SIGKILL);
}

int main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(each_file_of_a_command_stands_alone),
		cmocka_unit_test(each_file_of_a_running_process_stands_alone),
	};

	if (argc > 1 && text_equals(argv[1], "spin"))
		spin();
	if (geteuid() && kernel_setting("perf_event_paranoid", 2) > 2) {
		puts("skipped: kernel.perf_event_paranoid lets only root record");
		return EXIT_SKIPPED;
	}
	return cmocka_run_group_tests(tests, NULL, NULL);
}
