#include "machine/session.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/statistics.h"
#include "base/text.h"
#include "binary/archive_layout.h"
#include "binary/buildid_cache.h"
#include "binary/release.h"
#include "machine/stacks.h"

#include <fcntl.h>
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

static struct session *session_around(struct reader *reader, const struct notices *notices)
{
	struct session *session = allocate_zeroed(1, sizeof *session);

	session->reader = reader;
	session->recording = reader_recording(reader);
	session->notices = notices;
	session->max_stack = SIZE_MAX;
	session->kallsyms_fd = -1;
	return session;
}

static void start_machine(struct session *session, struct catalog *catalog, const char *arch)
{
	session->catalog = catalog;
	session->machine = machine_new(catalog, session->recording);
	session->walker = walker_new(arch, NULL);
	session->locations = locations_new(session->machine, (struct name_detail){ 0 });
	session->arch = arch;
}

struct session *session_open(int fd, const struct session_settings *settings, struct error *error)
{
	const struct reader_settings reading = { settings->name, settings->notices,
						 settings->progress, settings->passes_all };
	struct catalog_settings search = settings->search;
	struct utsname host;
	struct stat status;

	if (fstat(fd, &status) == 0 && (S_ISREG(status.st_mode) || S_ISDIR(status.st_mode)))
		search.recorded_by = status.st_mtim;

	struct reader *reader = reader_open(fcntl(fd, F_DUPFD_CLOEXEC, 0), &reading, error);

	if (!reader) {
		file_close(fd);
		return NULL;
	}

	struct session *session = session_around(reader, settings->notices);
	const struct recording *recording = session->recording;

	search.buildid_dir = session->buildid_root = buildid_cache_root(search.buildid_dir);
	archive_layout_adopt(&search, fd, &session->paths);
	file_close(fd);
	if (!search.kallsyms && !search.vmlinux)
		search.kallsyms = offer_kallsyms(session, &recording->kallsyms);
	uname(&host);
	search.same_kernel_release = recording->os_release
					     ? text_equals(recording->os_release, host.release)
					     : recording->made_by_plumb;
	search.may_be_this_kernel = !recording->os_release && !recording->made_by_plumb;
	search.notices = settings->notices;
	session->modified = search.recorded_by;
	session->owns_catalog = true;
	start_machine(session, catalog_new(&search),
		      arena_copy_string(&session->paths, recorded_arch(reader, host.machine)));
	return session;
}

struct session *session_of_feed(struct feed feed, struct catalog *catalog,
				const struct notices *notices)
{
	struct session *session = session_around(reader_of_feed(feed), notices);

	start_machine(session, catalog, feed.recording->arch);
	return session;
}

bool session_use_wall_clock(struct session *session, struct error *error)
{
	return wall_clock_choose(&session->wall, session->recording, session->notices, error);
}

struct counted_as {
	uint32_t event;
	const char *name;
};

void session_merge_kinds_of_core(struct session *session)
{
	enum { MOST_COMPARED = 256 };
	struct event *const *events = session->recording->events.items;

	for (uint32_t i = 0; i < size_min(session->recording->events.count, MOST_COMPARED); i++) {
		uint32_t first = 0;

		while (first < i && !event_is_same_on_other_cores(events[first], events[i]))
			first++;
		array_push(&session->counted_as, (struct counted_as){ first, events[i]->name });
		if (first == i)
			continue;

		const char *name = strchr(events[i]->name, '/') + 1, *end = strchrnul(name, '/');

		session->counted_as.items[first].name =
			arena_format(&session->paths, "%.*s%s%s", (int)(end - name), name,
				     *end && end[1] ? ":" : "", *end ? end + 1 : "");
	}
}

const char *session_event_name(const struct session *session, uint32_t event)
{
	if (session->wall.off_cpu && session->wall.off_cpu->index == event)
		return WALL_CLOCK_EVENT;
	return event < session->counted_as.count ? session->counted_as.items[event].name
						 : session->recording->events.items[event]->name;
}

/* On another clock nothing can be ordered against a jitdump, so its last word counts. */
static uint64_t monotonic_time(const struct sample *sample)
{
	const struct perf_event_attr *attr = &sample->event->attr;

	return attr->use_clockid && attr->clockid == CLOCK_MONOTONIC ? sample->time : UINT64_MAX;
}

static bool apply_record(struct session *session, const struct record *record)
{
	if (session->observer.take)
		session->observer.take(session->observer.context, record);
	return machine_apply(session->machine, record) &&
	       (!session->thread_totals ||
		thread_totals_add_record(session->thread_totals, session->recording, record));
}

static enum read_result next_sample(struct session *session, struct sample *sample,
				    struct error *error)
{
	struct record record;

	while (!session->carrier.counters.rest.left ||
	       !counters_next_sample(&session->counters, session->recording, &session->carrier,
				     sample)) {
		enum read_result result = reader_next(session->reader, &record, error);

		if (result != READ_ONE)
			return result;
		if (record.type == PERF_RECORD_SAMPLE) {
			if (!reader_decode_sample(session->reader, &record, sample, error))
				return READ_FAILED;
			session->latest_stored_as = record.event;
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

/* A thread that has never run has no place of its own. */
static enum wait_kind wait_shown_for(const struct session *session, const struct sample *sample)
{
	if ((!session->wall.off_cpu && sample->ip) || !event_is_wait(sample->event))
		return NOT_A_WAIT;
	return event_is_off_cpu(sample->event) ? WAIT_BLOCKED : WAIT_FOR_CPU;
}

/* It may change the period and the time. */
static bool takes(const struct session *session, struct sample *sample)
{
	if (session->filter.times.ranges.count && event_is_wait(sample->event))
		filter_clip_wait(&session->filter, sample);
	return (session->judge.decide || filter_takes_sample(&session->filter, sample)) &&
	       (!session->wall.off_cpu || wall_clock_take(&session->wall, sample));
}

/* perf 6.16 to 7.3 store the ids of a long wait's thread in one order, and the others' in the
 * other.
 */
static void settle_ids(const struct session *session, struct sample *sample)
{
	int32_t first = sample->pid;

	if (machine_find_process(session->machine, sample->tid) &&
	    !machine_find_process(session->machine, first)) {
		sample->pid = sample->tid;
		sample->tid = first;
	}
}

struct thread *session_thread(struct session *session, const struct sample *sample)
{
	struct thread *thread = machine_thread(session->machine, sample->pid, sample->tid);

	if (thread->process->before_exec && !sample_in_kernel(sample))
		machine_forget_old_program(thread->process);
	return thread;
}

enum read_result session_next(struct session *session, struct resolved_sample *resolved,
			      struct error *error)
{
	struct sample *sample = &resolved->sample;
	enum read_result result;

	do
		result = next_sample(session, sample, error);
	while (result == READ_ONE && !takes(session, sample));
	if (result != READ_ONE)
		return result;
	if (event_has_packed_waits(sample->event))
		settle_ids(session, sample);
	resolved->thread = session_thread(session, sample);

	struct process *process = resolved->thread->process;
	enum wait_kind wait = wait_shown_for(session, sample);

	if (session->recording->code_names.count)
		named_code_catch_up(session->machine, sample->time);
	machine_load_jit_functions(session->machine, process, monotonic_time(sample));
	resolved->location = wait ? locations_wait(session->locations, wait)
				  : locations_of_sample(session->locations, sample, process);
	resolved->stored_as = session->latest_stored_as;
	resolved->event = (session->wall.off_cpu ? session->wall.off_cpu : sample->event)->index;
	if (resolved->event < session->counted_as.count)
		resolved->event = session->counted_as.items[resolved->event].event;
	return READ_ONE;
}

static bool passes_filter(struct session *session, const struct resolved_sample *resolved)
{
	const struct filter *filter = &session->filter;
	bool is_about_code = filter->dsos.values.count || filter->symbols.values.count;
	struct frame_ref frame;

	return filter_takes_sample(filter, &resolved->sample) &&
	       filter_takes_thread(filter, resolved->thread) &&
	       (!is_about_code ||
		filter_first_frame(filter, session->locations, resolved->location, &frame));
}

enum read_result session_next_shown(struct session *session, struct resolved_sample *resolved,
				    struct error *error)
{
	const struct sample_judge *judge = &session->judge;
	enum read_result result;

	while ((result = session_next(session, resolved, error)) == READ_ONE) {
		bool passes = passes_filter(session, resolved);
		enum verdict verdict =
			judge->decide ? judge->decide(judge->context, resolved, passes, error)
			: passes      ? VERDICT_SHOW
				      : VERDICT_HIDE;

		if (verdict != VERDICT_HIDE)
			return verdict == VERDICT_SHOW ? READ_ONE : READ_FAILED;
	}
	return result;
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

struct walked_stack session_walk(struct session *session, const struct sample *sample,
				 struct process **process, size_t limit)
{
	*process = process_of_chain(*process, sample->chain);

	struct walked_stack walked = walker_walk(session->walker, sample, *process, limit);

	if (sample->user_chain_is_lost && !stop_reason_is_cut(walked.stop))
		walked.stop = STOP_CHAIN_LOST;
	/* Where simpleperf has unwound a copy, it leaves no registers, as a kernel thread does. */
	if (session->recording->made_by_simpleperf && !sample->user_registers.mask &&
	    walked.stop == STOP_ROOT)
		walked.stop = STOP_UNKNOWN;
	return walked;
}

static struct stack recorded_stack(struct session *session, const struct resolved_sample *resolved)
{
	const struct sample *sample = &resolved->sample;
	struct process *process = resolved->thread->process;
	enum chain_origin kind = CHAIN_OF_FRAME_POINTERS;

	if (!event_has_stacks(sample->event))
		return (struct stack){ 0 };

	struct walked_stack walked = session_walk(session, sample, &process, session->max_stack);

	if (event_has_call_branches(sample->event) && walked.stop != STOP_ROOT)
		kind = take_calls(session, resolved, &walked);
	return stack_of_walk(session->locations, &walked, process, kind);
}

struct stack session_stack(struct session *session, const struct resolved_sample *resolved)
{
	struct stack stack = recorded_stack(session, resolved);

	if (!session->locations->all.items[resolved->location].wait)
		return stack;

	uint32_t *marked = array_reserve(&session->off_cpu_stack, stack.count + 1);

	marked[0] = resolved->location;
	for (size_t i = 0; i < stack.count; i++)
		marked[i + 1] = stack.locations[i];
	return (struct stack){ marked, stack.count + 1 };
}

void session_tell_gaps(const struct session *session)
{
	const struct reader_totals *totals = reader_totals(session->reader);
	uint64_t lost = reader_lost_samples(session->reader);

	if (lost)
		notify(session->notices,
		       "%" PRIu64 " samples (%.1f%%) were lost while recording\n"
		       "  Record with a lower frequency (-F) or, if the rings were full, larger ones (-m).",
		       lost, percent_of(lost, lost + totals->records_by_type[PERF_RECORD_SAMPLE]));
	session_tell_missing_names(session);
}

void session_tell_missing_names(const struct session *session)
{
	uint64_t lost = reader_lost_sideband(session->reader);
	const char *previous = NULL;
	size_t problems = 0;

	if (lost)
		notify(session->notices,
		       "%" PRIu64 " records of mappings and tasks were lost while recording\n"
		       "  Samples that cannot be placed have no names.",
		       lost);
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

void session_let_go(struct session *session)
{
	machine_forget_ended(session->machine);
	release_unused_binaries(session->catalog, clock_ns(CLOCK_MONOTONIC));
}

void session_close(struct session *session)
{
	if (!session)
		return;
	filter_free(&session->filter);
	counters_free(&session->counters);
	array_free(&session->calls);
	array_free(&session->counted_as);
	file_close(session->kallsyms_fd);
	locations_free(session->locations);
	walker_free(session->walker);
	machine_free(session->machine);
	if (session->owns_catalog)
		catalog_free(session->catalog);
	array_free(&session->off_cpu_stack);
	free(session->buildid_root);
	arena_free(&session->paths);
	reader_close(session->reader);
	free(session);
}
