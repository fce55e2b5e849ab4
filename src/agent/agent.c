#include "agent/agent.h"

#include "agent/interval_profile.h"
#include "agent/sender.h"
#include "base/clock.h"
#include "base/text.h"
#include "binary/catalog/release.h"
#include "capture/events/event_open.h"
#include "capture/host/task_files.h"
#include "record/sinks/direct_feed.h"

#include <inttypes.h>
#include <malloc.h>
#include <sys/sysinfo.h>
#include <unistd.h>

/* Room for a second of ordinary stacks. A fleet has many CPUs, so not for more. */
enum { RING_SIZE = 2 << 20 };

/* Each costs about 0.1% of it: to wake for that many, and to open that many small ones. */
enum { MAPPINGS_A_CPU_SECOND = 16, BINARIES_A_CPU_SECOND = 12 };

#define RELEASE_INTERVAL_NS (500 * NS_PER_MS)

struct agent {
	const struct agent_settings *settings;
	struct recorder *recorder;
	struct destination destination;
	struct text_list labels;
	struct profile_folder folder;
	struct sender sender;
	struct direct_feed feed;
	struct session *session;
	struct interval_profile profile;

	uint64_t started_at, start_date, released_at; /* the first two are of the interval */
	uint64_t least_memory; /* that any interval has ended with */
	bool has_outgrown;
	struct profile_count made, told_dropped;
};

static bool add_label(struct agent *agent, const char *name, const char *value, struct error *error)
{
	struct arena *texts = &agent->destination.texts;

	if (!*name || !*value || text_equals(name, "pid") || text_equals(name, "thread"))
		return fail(error, "a label needs a name other than pid and thread, and a value");
	array_push(&agent->labels, text_equals(name, "service.name") ? "service_name"
				   : text_equals(name, "host.name")  ? "host"
								     : text_printable(texts, name));
	array_push(&agent->labels, text_printable(texts, value));
	return true;
}

static bool choose_labels(struct agent *agent, struct error *error)
{
	struct arena *texts = &agent->destination.texts;
	const char *service = getenv("OTEL_SERVICE_NAME");
	struct text_list pairs = { 0 };

	array_for_each (label, &agent->settings->labels) {
		size_t length = strcspn(*label, "=");

		array_push(&pairs, arena_copy_text(texts, *label, length));
		array_push(&pairs, *label + length + ((*label)[length] != '\0'));
	}
	if (service && *service) {
		array_push(&pairs, "service.name");
		array_push(&pairs, service);
	}

	bool chosen = destination_read_pairs("OTEL_RESOURCE_ATTRIBUTES", texts, &pairs, error);

	for (size_t i = 0; chosen && i < pairs.count; i += 2)
		chosen = add_label(agent, pairs.items[i], pairs.items[i + 1], error);
	array_free(&pairs);
	return chosen;
}

/* Profiles that were only ever meant for the folder must not be sent, and so deleted, later on. */
static bool open_folder(struct agent *agent, struct error *error)
{
	const char *path = agent->settings->folder;

	if (agent->destination.protocol != TO_FOLDER)
		path = arena_format(&agent->destination.texts, "%s/spool", path);
	return profile_folder_open(&agent->folder, path, agent->settings->most_bytes, error);
}

static void tell_of_dropped(struct agent *agent)
{
	struct profile_count kept, dropped;

	profile_folder_count(&agent->folder, &kept, &dropped);
	/* Where the folder is all there is, that is its way of working. */
	if (dropped.profiles > agent->told_dropped.profiles &&
	    agent->destination.protocol != TO_FOLDER)
		notify(agent->recorder->notices,
		       "%s is full, so the oldest profiles are dropped: %" PRIu64
		       " so far, with %" PRIu64 " samples",
		       agent->folder.path, dropped.profiles, dropped.samples);
	agent->told_dropped = dropped;
}

static void end_interval(struct agent *agent)
{
	uint64_t now = clock_ns(CLOCK_MONOTONIC);
	struct buffer pprof = { 0 };
	uint64_t samples = interval_profile_finish(&agent->profile, agent->start_date,
						   now - agent->started_at, &pprof);
	struct error error;

	if (samples &&
	    !profile_folder_add(&agent->folder, &pprof, agent->start_date, samples, &error))
		notify(agent->recorder->notices, "%s\n  That profile is dropped.", error.message);
	array_free(&pprof);
	agent->made.profiles += samples != 0;
	agent->made.samples += samples;
	agent->started_at = now;
	agent->start_date = clock_ns(CLOCK_REALTIME);
	tell_of_dropped(agent);
	sender_wake(&agent->sender);
}

/* The first leaves out the pages of files, which the kernel can take back. */
#define OWN_MEMORY "\nRssAnon:"
#define ALL_MEMORY "\nVmRSS:"

static uint64_t measure(const char *key)
{
	struct buffer text = { 0 };
	const char *status = task_file_read(getpid(), "status", &text);
	uint64_t kilobytes = status ? task_file_number(status, key, 10) : 0;

	array_free(&text);
	return kilobytes << 10;
}

/* Some tables only grow, such as that of generated code's names. Starting afresh empties them, but
 * is no help to an agent that needs the memory from its first interval on. */
static void forget_the_past(struct agent *agent)
{
	struct locations *locations = agent->session->locations;
	uint32_t *ids = reallocate(NULL, locations->all.count + 1, sizeof *ids);

	memset(ids, 0xff, locations->all.count * sizeof *ids);
	locations_drop_unused(locations, ids);
	free(ids);
	machine_end_vanished(agent->session->machine);
	session_release_unused(agent->session);
	machine_forget_names(agent->session->machine);
	if (measure(OWN_MEMORY) > agent->settings->most_memory / 4 * 3)
		malloc_trim(0);
	if (measure(ALL_MEMORY) > agent->settings->most_memory / 4 * 5)
		release_mapped_pages(agent->session->catalog);

	uint64_t memory = measure(OWN_MEMORY);

	if (!agent->least_memory)
		agent->least_memory = memory;
	agent->has_outgrown = memory > agent->settings->most_memory &&
			      memory > agent->least_memory + agent->least_memory / 2;
	agent->recorder->was_stopped |= agent->has_outgrown;
}

/* Between two batches of records, no sample is under way. */
static enum read_result refill(void *context, struct cursor *records, struct error *error)
{
	struct agent *agent = context;
	uint64_t now = clock_ns(CLOCK_MONOTONIC);

	if (now - agent->released_at >= RELEASE_INTERVAL_NS &&
	    agent->session->machine->has_ended_threads) {
		agent->released_at = now;
		machine_forget_ended(agent->session->machine);
	}
	if (now - agent->started_at >= agent->settings->interval && !agent->has_outgrown) {
		end_interval(agent);
		forget_the_past(agent);
	}
	agent->recorder->wake_by = agent->started_at + agent->settings->interval;
	return direct_feed_refill(&agent->feed, records, error);
}

static bool kernel_tells_cgroups(void)
{
	struct perf_event_attr attr = event_modest(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_CLOCK);

	attr.sample_type |= PERF_SAMPLE_CGROUP;
	attr.cgroup = 1;
	return !event_refusal_of(attr, 0, -1);
}

static bool start_recording(struct agent *agent, struct error *error)
{
	struct recorder *recorder = agent->recorder;
	struct sampling *sampling = &recorder->settings.sampling;
	struct sink sink = direct_feed_sink(&agent->feed, recorder);
	const uint64_t cpus = (uint64_t)get_nprocs();

	sink.is_watched = false;
	recorder->settings.no_buildid_cache = true;
	recorder->settings.deferral = (struct deferral_rates){ MAPPINGS_A_CPU_SECOND * cpus,
							       BINARIES_A_CPU_SECOND * cpus };
	sampling->stacks.choice.method = STACKS_BPF_COPY;
	sampling->ring_size = sampling->ring_size ? sampling->ring_size : RING_SIZE;
	sampling->fields |= kernel_tells_cgroups() ? PERF_SAMPLE_CGROUP : 0;
	if (!event_list_add(&recorder->events, "cpu-clock:I", error) ||
	    !recorder_prepare(recorder, (char *[]){ NULL }, sink, error))
		return false;
	if (agent->destination.protocol != TO_FOLDER && !sender_start(&agent->sender, error))
		return false;
	return recorder_start(recorder, error);
}

static bool profile(struct agent *agent, struct error *error)
{
	struct record_output *output = &agent->recorder->output;
	bool reads_dwarf = agent->settings->reads_dwarf;
	const struct session_settings settings = { .notices = agent->recorder->notices,
						   .detail = { reads_dwarf, reads_dwarf } };
	struct resolved_sample resolved;
	enum read_result result;

	agent->started_at = clock_ns(CLOCK_MONOTONIC);
	agent->start_date = clock_ns(CLOCK_REALTIME);
	agent->session = session_open_feed((struct feed){ &output->stored, agent, refill },
					   store_catalog(output->store), &settings, error);
	if (!agent->session)
		return false;
	agent->profile = (struct interval_profile){
		agent->session, &agent->labels, agent->settings->pod_logs,
		.unnamed = agent->destination.protocol == TO_PYROSCOPE ? UNNAMED_BY_BINARY
								       : UNNAMED_WITHOUT_LINES
	};
	notify(agent->recorder->notices, "profiles go to %s",
	       agent->destination.shown ? agent->destination.shown : agent->folder.path);
	while ((result = session_next(agent->session, &resolved, error)) == READ_ONE)
		interval_profile_add(&agent->profile, &resolved);
	end_interval(agent);
	sender_end(&agent->sender);
	return result == READ_END;
}

static void tell_totals(struct agent *agent)
{
	const struct sender *sender = &agent->sender;
	struct profile_count kept, dropped;

	profile_folder_count(&agent->folder, &kept, &dropped);
	notify(agent->recorder->notices,
	       "samples: %" PRIu64 " taken, %" PRIu64 " lost in the kernel, %" PRIu64
	       " sent, %" PRIu64 " refused, %" PRIu64 " dropped, %" PRIu64 " in %s",
	       agent->made.samples, agent->recorder->losses.samples, sender->sent.samples,
	       sender->refused.samples, dropped.samples, kept.samples, agent->folder.path);
}

enum agent_ending agent_run(struct recorder *recorder, const struct agent_settings *settings,
			    struct error *error)
{
	struct agent agent = { settings, .recorder = recorder };

	unsetenv("DEBUGINFOD_URLS"); /* it asks nobody anything */
	agent.sender = (struct sender){ &agent.destination, &agent.folder, "plumb",
					.notices = recorder->notices };

	bool has_run = destination_choose(&agent.destination, &settings->destination, error) &&
		       choose_labels(&agent, error) && open_folder(&agent, error) &&
		       start_recording(&agent, error) && profile(&agent, error);

	sender_end(&agent.sender);
	if (has_run)
		tell_totals(&agent);
	session_close(agent.session);
	direct_feed_free(&agent.feed);
	recorder_close(recorder, !has_run);
	profile_folder_close(&agent.folder);
	destination_free(&agent.destination);
	array_free(&agent.labels);
	if (has_run && agent.has_outgrown && !recorder->ending_signal)
		return AGENT_OUTGROWN;
	recorder_end(recorder);
	return has_run ? AGENT_STOPPED : AGENT_FAILED;
}
