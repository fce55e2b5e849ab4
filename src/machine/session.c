#include "machine/session.h"

#include "base/file.h"
#include "base/text.h"

#include <inttypes.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/utsname.h>

enum { MOST_PROBLEMS_TOLD = 5 };

/* Gives the recording's own copy of kallsyms a path, as any other has. NULL if there is none. */
static const char *offer_kallsyms(struct session *session, const struct buffer *text)
{
	session->kallsyms_fd = text->count ? memfd_create("kallsyms", MFD_CLOEXEC) : -1;
	if (session->kallsyms_fd < 0 ||
	    !file_write_all(session->kallsyms_fd, text->items, text->count))
		return NULL;
	snprintf(session->kallsyms_path, sizeof session->kallsyms_path, "/proc/self/fd/%d",
		 session->kallsyms_fd);
	return session->kallsyms_path;
}

/* One that names none is taken to be from this machine, unless its byte order rules that out. */
static const char *recorded_arch(const struct reader *reader, const char *host)
{
	const char *arch = reader_recording(reader)->arch;

	if (arch)
		return arch;
	return reader_layout(reader)->swapped ? "" : host;
}

struct session *session_open(int fd, const struct session_settings *settings, struct error *error)
{
	struct catalog_settings search = settings->search;
	struct utsname host;
	struct stat status;

	if (fstat(fd, &status) == 0 && (S_ISREG(status.st_mode) || S_ISDIR(status.st_mode)))
		search.recorded_by = status.st_mtim;

	struct reader *reader =
		reader_open(fd, settings->name, settings->notices, settings->progress, error);

	if (!reader)
		return NULL;

	struct session *session = allocate_zeroed(1, sizeof *session);
	const struct recording *recording = reader_recording(reader);

	session->kallsyms_fd = -1;
	if (!search.kallsyms && !search.vmlinux)
		search.kallsyms = offer_kallsyms(session, &recording->kallsyms);
	uname(&host);
	search.same_kernel_release = recording->os_release
					     ? text_equals(recording->os_release, host.release)
					     : recording->made_by_plumb;
	session->reader = reader;
	session->recording = recording;
	session->notices = settings->notices;
	session->modified = search.recorded_by;
	session->max_stack = SIZE_MAX;
	session->catalog = catalog_new(&search);
	session->machine = machine_new(session->catalog, recording);
	session->walker = walker_new(recorded_arch(reader, host.machine));
	session->locations = locations_new(session->machine, (struct name_detail){ 0 });
	return session;
}

/* On another clock nothing can be ordered against a jitdump, so its last word counts. */
static uint64_t monotonic_time(const struct sample *sample)
{
	const struct perf_event_attr *attr = &sample->event->attr;

	return attr->use_clockid && attr->clockid == CLOCK_MONOTONIC ? sample->time : UINT64_MAX;
}

static bool apply_record(struct session *session, const struct record *record)
{
	return machine_apply(session->machine, record) &&
	       (!session->thread_totals ||
		thread_totals_add_record(session->thread_totals, session->recording, record));
}

static enum read_result next_sample(struct session *session, struct sample *sample,
				    struct error *error)
{
	struct record record;

	while (!session->carrier.counters.left ||
	       !counters_next_sample(&session->counters, session->recording, &session->carrier,
				     sample)) {
		enum read_result result = reader_next(session->reader, &record, error);

		if (result != READ_ONE)
			return result;
		if (record.type == PERF_RECORD_SAMPLE) {
			if (!reader_decode_sample(session->reader, &record, sample, error))
				return READ_FAILED;
			if (!sample_has_counters(sample))
				break;
			session->carrier = *sample;
		} else if (!apply_record(session, &record)) {
			reader_reject(session->reader, &record, error);
			return READ_FAILED;
		}
	}
	if (session->thread_totals)
		thread_totals_add_sample(session->thread_totals, sample);
	return READ_ONE;
}

enum read_result session_next(struct session *session, struct resolved_sample *resolved,
			      struct error *error)
{
	struct sample *sample = &resolved->sample;
	enum read_result result;

	do
		result = next_sample(session, sample, error);
	while (result == READ_ONE && !filter_takes_sample(&session->filter, sample));
	if (result != READ_ONE)
		return result;
	resolved->thread = machine_thread(session->machine, sample->pid, sample->tid);

	struct process *process = resolved->thread->process;

	if (process->before_exec && !sample_in_kernel(sample))
		machine_forget_old_program(process);
	machine_load_jit_functions(session->machine, process, monotonic_time(sample));
	resolved->location = locations_of_sample(session->locations, sample, process);
	return READ_ONE;
}

/* A recording that does not say may be from a CPU with any of the usual depths. */
static bool fills_the_hardware(const struct recording *recording, size_t branches)
{
	if (recording->branch_depth)
		return branches >= recording->branch_depth;
	return branches == 8 || branches == 16 || branches >= 32;
}

/* Replaces the user part with the place of the sample and the calls that the hardware recorded. */
static enum chain_origin take_calls(struct session *session, const struct resolved_sample *resolved,
				    struct walked_stack *walked)
{
	const struct sample *sample = &resolved->sample;
	size_t room = session->max_stack - walked->kernel_count;

	session->calls.count = 0;
	if (!sample_in_kernel(sample))
		array_push(&session->calls, sample->ip);
	else if (walked->user_count)
		array_push(&session->calls, walked->user[0]);

	size_t without_calls = session->calls.count;

	for (struct cursor branches = sample->branches; branches.left;) {
		struct branch call = branch_next(&branches);

		if (!call.from || machine_address_is_in_kernel(
					  session->machine, resolved->thread->process, call.from))
			continue;
		if (!session->calls.count)
			array_push(&session->calls, call.to);
		array_push(&session->calls, call.from);
	}
	if (session->calls.count == without_calls)
		return CHAIN_OF_FRAME_POINTERS;
	walked->user = session->calls.items;
	walked->user_count = size_min(session->calls.count, room);
	walked->user_has_lookup_addresses = true;
	walked->stop = session->calls.count > room ? STOP_DEPTH_LIMIT : STOP_UNKNOWN;
	return fills_the_hardware(session->recording, session->calls.count - 1)
		       ? CHAIN_OF_CALLS_FULL
		       : CHAIN_OF_CALLS;
}

/* Until execve returns, a chain goes on in the program that called it. */
static struct process *process_of_chain(struct process *process, struct cursor chain)
{
	if (!process->before_exec)
		return process;
	while (chain.left && cursor_u64(&chain) != PERF_CONTEXT_USER)
		;
	return chain.left && !mappings_find(&process->mappings, cursor_u64(&chain))
		       ? process->before_exec
		       : process;
}

struct stack session_stack(struct session *session, const struct resolved_sample *resolved)
{
	const struct sample *sample = &resolved->sample;
	struct process *process = process_of_chain(resolved->thread->process, sample->chain);
	enum chain_origin kind = CHAIN_OF_FRAME_POINTERS;

	if (!event_has_stacks(sample->event))
		return (struct stack){ 0 };

	struct walked_stack walked =
		walker_walk(session->walker, sample, process, session->max_stack);

	if (sample->user_chain_is_lost && !stop_reason_is_cut(walked.stop))
		walked.stop = STOP_CHAIN_LOST;
	/* Where simpleperf has unwound a copy, it leaves no registers, as a kernel thread does. */
	if (session->recording->made_by_simpleperf && !sample->user_registers.mask &&
	    walked.stop == STOP_ROOT)
		walked.stop = STOP_UNKNOWN;
	if (event_has_call_branches(sample->event) && walked.stop != STOP_ROOT)
		kind = take_calls(session, resolved, &walked);
	return locations_of_stack(session->locations, &walked, process, kind);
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
		       "  Record with a lower frequency (-F) or, if the rings were full, larger ones (-m).",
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
	counters_free(&session->counters);
	array_free(&session->calls);
	file_close(session->kallsyms_fd);
	locations_free(session->locations);
	walker_free(session->walker);
	machine_free(session->machine);
	catalog_free(session->catalog);
	reader_close(session->reader);
	free(session);
}
