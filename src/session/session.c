#include "session/session.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"
#include "binary/catalog/release.h"
#include "binary/files/archive_layout.h"
#include "binary/files/buildid_cache.h"
#include "machine/locations/weave.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <unistd.h>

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

static bool clip_wait(void *filter, struct sample *sample)
{
	if (event_is_wait(sample->event) && !wait_details_of(sample).is_sum)
		filter_clip_wait(filter, sample);
	return true;
}

static bool is_in_ranges(void *filter, struct sample *sample)
{
	return filter_takes_sample(filter, sample);
}

static enum verdict apply_filter(void *session, struct resolved_sample *resolved,
				 struct error *error)
{
	(void)error;
	return session_passes_filter(session, resolved) ? VERDICT_KEEP : VERDICT_DROP;
}

static enum verdict drop_hidden(void *context, struct resolved_sample *resolved,
				struct error *error)
{
	const struct session *session = context;

	(void)error;
	return filter_hides(&session->filter, session->locations, resolved->location)
		       ? VERDICT_DROP
		       : VERDICT_KEEP;
}

void session_add_stage(struct session *session, struct stage stage)
{
	array_push(&session->stages, stage);
}

static bool add_stages(struct session *session, const struct session_settings *settings,
		       struct error *error)
{
	const struct recording *recording = session->recording;
	struct filter *filter = &session->filter;

	if (!filter_parse(filter, &settings->filter, recording, error) ||
	    (settings->is_wall_clock &&
	     !wall_clock_choose(&session->wall, recording, session->notices, error)))
		return false;
	if (settings->waits == WAITS_WITH_WAKERS && !recording_event_named(recording, WAKER_EVENT))
		return fail(error, "--wakers: the recording does not have their stacks\n"
				   "  Record with --off-cpu --wakers.");
	session->waits = settings->is_wall_clock && settings->waits < WAITS_MARKED
				 ? WAITS_MARKED
				 : settings->waits;
	session->switches = settings->switches;
	if (!event_switches_find(&session->switches, recording, error))
		return false;
	if (settings->switches.on || settings->switches.off)
		session_add_stage(session, event_switches_stage(&session->switches));
	if (recording_has_switches(recording))
		session_add_stage(session, parallelism_stage(&session->parallelism));
	if (settings->thread_totals)
		session_add_stage(session, thread_totals_stage(settings->thread_totals));
	if (filter->times.ranges.count)
		session_add_stage(session, (struct stage){ filter, .take_sample = clip_wait });
	if (settings->filtering != DROPS_NONE)
		session_add_stage(session, (struct stage){ filter, .take_sample = is_in_ranges });
	if (settings->idle_threads)
		session_add_stage(session, idle_threads_dropping_stage(settings->idle_threads));
	if (settings->is_wall_clock) {
		session_add_stage(session, wall_clock_stage(&session->wall));
		event_aliases_merge_all(
			&session->aliases, recording,
			(struct event_alias){ session->wall.off_cpu->index, WALL_CLOCK_EVENT });
	} else if (settings->merges_kinds_of_core) {
		event_aliases_merge_kinds_of_core(&session->aliases, recording);
	}
	if (session->aliases.by_event.count)
		session_add_stage(session, event_aliases_stage(&session->aliases));
	if (filter->hidden.unresolved || filter->hidden.kernel || filter->hidden.user)
		session_add_stage(session, (struct stage){ session, .take_resolved = drop_hidden });
	if (settings->filtering == DROPS_ALL)
		session_add_stage(session,
				  (struct stage){ session, .take_resolved = apply_filter });
	return true;
}

static struct session *session_around(struct reader *reader)
{
	struct session *session = allocate_zeroed(1, sizeof *session);

	session->reader = reader;
	session->recording = reader_recording(reader);
	session->kallsyms_fd = -1;
	return session;
}

/* For one that has its catalog and its architecture. On failure it is closed. */
static struct session *start(struct session *session, const struct session_settings *settings,
			     struct error *error)
{
	const struct session *other = settings->compared_with;

	session->notices = settings->notices;
	session->max_stack = settings->max_stack && settings->max_stack < SIZE_MAX
				     ? (size_t)settings->max_stack
				     : SIZE_MAX;
	session->machine = machine_new(session->catalog, session->recording);
	session->walker = walker_new(session->arch, NULL);
	session->locations =
		locations_new(session->machine, settings->detail, other ? other->locations : NULL);
	session->locations->shows_interpreter = settings->shows_interpreter;
	if (add_stages(session, settings, error) &&
	    (!session->itrace || itrace_start(session->itrace, &session->catalog->settings, error)))
		return session;
	session_close(session);
	return NULL;
}

struct session *session_open(struct reader *reader, int fd, const struct session_settings *settings,
			     struct error *error)
{
	struct session *session = session_around(reader);
	const struct recording *recording = session->recording;
	struct catalog_settings search = settings->search;
	struct utsname host;
	struct stat status;

	if (fstat(fd, &status) == 0 && (S_ISREG(status.st_mode) || S_ISDIR(status.st_mode)))
		session->modified = search.recorded_by = status.st_mtim;
	search.buildid_dir = session->buildid_root = buildid_cache_root(search.buildid_dir);
	archive_layout_adopt(&search, fd, &session->paths);
	if (!search.kallsyms && !search.vmlinux &&
	    faccessat(fd, KCORE_FOLDER "/kcore", R_OK, 0) == 0) {
		search.kallsyms = arena_format(&session->paths,
					       "/proc/self/fd/%d/" KCORE_FOLDER "/kallsyms", fd);
		search.has_kcore = true;
	} else if (!search.kallsyms && !search.vmlinux) {
		search.kallsyms = offer_kallsyms(session, &recording->kallsyms);
	}
	uname(&host);
	search.same_kernel_release = recording->os_release
					     ? text_equals(recording->os_release, host.release)
					     : recording->made_by_plumb;
	search.may_be_this_kernel = !recording->os_release && !recording->made_by_plumb;
	search.notices = settings->notices;
	session->catalog = catalog_new(&search);
	session->owns_catalog = true;
	session->itrace = settings->itrace;
	session->arch = arena_copy_string(&session->paths, recorded_arch(reader, host.machine));
	return start(session, settings, error);
}

struct session *session_open_feed(struct feed feed, struct catalog *catalog,
				  const struct session_settings *settings, struct error *error)
{
	struct session *session = session_around(reader_of_feed(feed));

	session->catalog = catalog;
	session->arch = feed.recording->arch;
	return start(session, settings, error);
}

const char *session_event_name(const struct session *session, uint32_t event)
{
	return event < session->aliases.by_event.count
		       ? session->aliases.by_event.items[event].name
		       : session->recording->events.items[event]->name;
}

static bool apply_record(struct session *session, const struct record *record)
{
	array_for_each (stage, &session->stages)
		if (stage->take_record &&
		    !stage->take_record(stage->context, session->recording, record))
			return false;
	return machine_apply(session->machine, record);
}

static enum read_result next_sample(struct session *session, struct sample *sample,
				    struct error *error)
{
	struct record *record = &session->record;

	while (!session->carrier.counters.rest.left ||
	       !counters_next_sample(&session->counters, session->recording, &session->carrier,
				     sample)) {
		enum read_result result = session_next_record(session, record, error);

		if (result != READ_ONE)
			return result;
		if (record->type == PERF_RECORD_SAMPLE) {
			if (!reader_decode_sample(session->reader, record, sample, error))
				return READ_FAILED;
			if (!sample_has_counters(sample))
				break;
			session->carrier = *sample;
		} else if (!apply_record(session, record)) {
			reader_reject(session->reader, record, error);
			return READ_FAILED;
		}
	}
	return READ_ONE;
}

/* perf 6.16 to 7.3 store a thread's two ids in one order for a long wait, and else in the other. */
static void settle_ids(const struct session *session, struct sample *sample)
{
	int32_t first = sample->pid;

	if (machine_find_process(session->machine, sample->tid) &&
	    !machine_find_process(session->machine, first)) {
		sample->pid = sample->tid;
		sample->tid = first;
	}
}

/* In an interpreter or in compiled code, that is a line of the language. */
static uint32_t place_of_sample(struct session *session, const struct sample *sample,
				struct process *process)
{
	uint32_t leaf;

	if (!sample_in_kernel(sample) && sample_has_hosted_frames(sample)) {
		struct walked_stack walked = walker_walk(session->walker, sample, &process, 1);

		if (weave_user_part(session->locations, &walked, process, &leaf, 1, &walked.stop))
			return leaf;
	}
	return locations_of_sample(session->locations, sample, process);
}

static void resolve(struct session *session, struct resolved_sample *resolved)
{
	struct sample *sample = &resolved->sample;

	if (event_has_packed_waits(sample->event))
		settle_ids(session, sample);
	resolved->thread = machine_thread_of_sample(session->machine, sample);

	struct process *process = resolved->thread->process;

	if (session->recording->code_names.count)
		named_code_catch_up(session->machine, sample->time);
	machine_load_jit_functions(session->machine, process, sample_monotonic_time(sample));
	resolved->location = place_of_sample(session, sample, process);
	resolved->stored_as = session->record.event;
	resolved->parallelism = 1;
	resolved->event = sample->event->index;
	resolved->wait = (struct wait_details){ .cause = CAUSE_NONE };
	session->placed_stack.count = 0;
}

static enum verdict run_stages(struct session *session, struct resolved_sample *resolved,
			       struct error *error)
{
	enum verdict verdict = VERDICT_KEEP;

	if (session->waits == WAITS_WITH_WAKERS && event_is_waker(resolved->sample.event)) {
		resolve(session, resolved);
		session_keep_waker(session, resolved);
		return VERDICT_DROP;
	}
	array_for_each (stage, &session->stages)
		if (stage->take_sample && !stage->take_sample(stage->context, &resolved->sample))
			return VERDICT_DROP;
	resolve(session, resolved);
	if (event_has_places(resolved->sample.event))
		session_place(session, resolved);
	array_for_each (stage, &session->stages)
		if (verdict == VERDICT_KEEP && stage->take_resolved)
			verdict = stage->take_resolved(stage->context, resolved, error);
	return verdict;
}

enum read_result session_next(struct session *session, struct resolved_sample *resolved,
			      struct error *error)
{
	enum read_result result;

	while ((result = next_sample(session, &resolved->sample, error)) == READ_ONE) {
		enum verdict verdict = run_stages(session, resolved, error);

		if (verdict != VERDICT_DROP)
			return verdict == VERDICT_KEEP ? READ_ONE : READ_FAILED;
	}
	return result;
}

bool session_passes_filter(struct session *session, const struct resolved_sample *resolved)
{
	const struct filter *filter = &session->filter;
	bool is_about_code = filter->dsos.values.count || filter->symbols.values.count;
	struct frame_ref frame;

	return filter_takes_sample(filter, &resolved->sample) &&
	       filter_takes_thread(filter, resolved->thread) &&
	       (!is_about_code ||
		filter_has_address(filter, session->locations, resolved->location,
				   resolved->sample.ip) ||
		filter_first_frame(filter, session->locations, resolved->location, &frame));
}

void session_symbolize(struct session *session, struct progress *progress)
{
	locations_cut(session->locations, STOP_DEPTH_LIMIT); /* expanding a stack may add it */
	locations_symbolize_all(session->locations, progress);
}

void session_release_unused(struct session *session)
{
	machine_forget_ended(session->machine);
	release_unused_binaries(session->catalog, clock_ns(CLOCK_MONOTONIC));
}

void session_close(struct session *session)
{
	if (!session)
		return;
	itrace_close(session->itrace);
	filter_free(&session->filter);
	counters_free(&session->counters);
	array_free(&session->calls);
	array_free(&session->addresses);
	map_free(&session->parallelism.is_running);
	array_free(&session->stages);
	event_aliases_free(&session->aliases);
	file_close(session->kallsyms_fd);
	locations_free(session->locations);
	walker_free(session->walker);
	machine_free(session->machine);
	if (session->owns_catalog)
		catalog_free(session->catalog);
	place_finder_free(&session->places);
	array_free(&session->placed_stack);
	array_free(&session->waker_stack);
	free(session->buildid_root);
	arena_free(&session->paths);
	reader_close(session->reader);
	free(session);
}
