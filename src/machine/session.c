#include "machine/session.h"

#include "base/text.h"

#include <inttypes.h>
#include <sys/stat.h>
#include <sys/utsname.h>

enum { MOST_PROBLEMS_TOLD = 5 };

struct session *session_open(int fd, const struct session_settings *settings, struct error *error)
{
	struct catalog_settings search = settings->search;
	struct utsname host;
	struct stat status;

	if (fstat(fd, &status) == 0 && S_ISREG(status.st_mode))
		search.recorded_by = status.st_mtim;

	struct reader *reader =
		reader_open(fd, settings->name, settings->notices, settings->progress, error);

	if (!reader)
		return NULL;

	struct session *session = allocate_zeroed(1, sizeof *session);
	const struct recording *recording = reader_recording(reader);

	uname(&host);
	search.same_kernel_release =
		!recording->os_release || text_equals(recording->os_release, host.release);
	session->reader = reader;
	session->recording = recording;
	session->notices = settings->notices;
	session->modified = search.recorded_by;
	session->max_stack = SIZE_MAX;
	session->catalog = catalog_new(&search);
	session->machine = machine_new(session->catalog, recording);
	session->walker = walker_new(recording->arch ? recording->arch : host.machine);
	session->locations = locations_new(session->machine, (struct name_detail){ 0 });
	return session;
}

/* On another clock nothing can be ordered against a jitdump, so its last word counts. */
static uint64_t monotonic_time(const struct sample *sample)
{
	const struct perf_event_attr *attr = &sample->event->attr;

	return attr->use_clockid && attr->clockid == CLOCK_MONOTONIC ? sample->time : UINT64_MAX;
}

enum read_result session_next(struct session *session, struct resolved_sample *resolved,
			      struct error *error)
{
	struct sample *sample = &resolved->sample;
	enum read_result result;
	struct record record;

	while ((result = reader_next(session->reader, &record, error)) == READ_ONE) {
		bool is_sample = record.type == PERF_RECORD_SAMPLE;

		if (is_sample ? !sample_decode(&record, sample)
			      : !machine_apply(session->machine, &record)) {
			reader_reject(session->reader, &record, error);
			return READ_FAILED;
		}
		if (is_sample && filter_takes_sample(&session->filter, sample)) {
			resolved->thread =
				machine_thread(session->machine, sample->pid, sample->tid);
			machine_load_jit_functions(session->machine, resolved->thread->process,
						   monotonic_time(sample));
			resolved->location = locations_of_sample(session->locations, sample,
								 resolved->thread->process);
			break;
		}
	}
	return result;
}

struct stack session_stack(struct session *session, const struct resolved_sample *resolved)
{
	struct process *process = resolved->thread->process;

	if (!event_has_stacks(resolved->sample.event))
		return (struct stack){ 0 };

	struct walked_stack walked =
		walker_walk(session->walker, &resolved->sample, process, session->max_stack);

	return locations_of_stack(session->locations, &walked, process);
}

void session_tell_gaps(const struct session *session)
{
	const struct reader_totals *totals = reader_totals(session->reader);
	uint64_t lost = reader_lost_samples(totals);
	const char *previous = NULL;
	size_t problems = 0;

	if (lost)
		notify(session->notices,
		       "%" PRIu64 " samples (%.1f%%) were lost while recording\n"
		       "  Record with larger rings (-m) or a lower frequency (-F).",
		       lost,
		       100.0 * (double)lost /
			       ((double)lost +
				(double)totals->records_by_type[PERF_RECORD_SAMPLE]));
	array_for_each (binary, &session->catalog->binaries) {
		const char *problem = (*binary)->problem;

		/* The kernel and its modules share theirs. */
		if (!problem || problem == previous)
			continue;
		if (problems++ < MOST_PROBLEMS_TOLD)
			notify(session->notices, "names are missing: %s", problem);
		previous = problem;
	}
	if (problems > MOST_PROBLEMS_TOLD)
		notify(session->notices,
		       "names are missing in %zu more binaries\n"
		       "  Give a copy of the recorded machine's files with --symfs.",
		       problems - MOST_PROBLEMS_TOLD);
}

void session_close(struct session *session)
{
	if (!session)
		return;
	filter_free(&session->filter);
	locations_free(session->locations);
	walker_free(session->walker);
	machine_free(session->machine);
	catalog_free(session->catalog);
	reader_close(session->reader);
	free(session);
}
