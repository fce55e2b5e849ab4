#include "agent/agent.h"
#include "base/clock.h"
#include "base/text.h"
#include "cli/terminal.h"
#include "commands/common/commands.h"
#include "commands/common/record_options.h"
#include "commands/common/series_options.h"
#include "commands/common/target_options.h"

#include <errno.h>
#include <sys/prctl.h>
#include <unistd.h>

enum {
	USUAL_RATE = 99,
	USUAL_SECONDS = 10,
	USUAL_FOLDER_SIZE = 256 << 20,
	USUAL_MOST_MEMORY = 64 << 20
};

#define AT(member) offsetof(struct agent_settings, member)

static const struct option_spec agent_options[] = {
	{ 0, "otlp", VALUE_REQUIRED, "URL", option_set_text, AT(destination.otlp),
	  "send to this OpenTelemetry Collector (default: $OTEL_EXPORTER_OTLP_ENDPOINT)" },
	{ 0, "pyroscope", VALUE_REQUIRED, "URL", option_set_text, AT(destination.pyroscope),
	  "send to this Pyroscope" },
	{ 0, "headers", VALUE_REQUIRED, "FILE", option_set_text, AT(destination.headers_file),
	  "also send its lines, each NAME: VALUE" },
	{ 0, "cacert", VALUE_REQUIRED, "FILE", option_set_text, AT(destination.tls.authorities),
	  "trust only these authorities" },
	{ 0, "cert", VALUE_REQUIRED, "FILE", option_set_text, AT(destination.tls.certificate),
	  "show this certificate" },
	{ 0, "key", VALUE_REQUIRED, "FILE", option_set_text, AT(destination.tls.key),
	  "which has this key" },
	{ 'o', "output", VALUE_REQUIRED, "DIR", option_set_text, AT(folder),
	  "where profiles are kept, or wait to be sent (default: plumb-profiles)" },
	{ 0, "max-size", VALUE_REQUIRED, "SIZE", option_set_size, AT(most_bytes),
	  "past this, drop the oldest (default: 256M)" },
	{ 'I', "interval", VALUE_REQUIRED, "TIME", option_set_duration, AT(interval),
	  "of each profile (default: 10s)" },
	{ 0, "label", VALUE_REQUIRED, "NAME=VALUE", option_add_text, AT(labels),
	  "give every sample this label" },
	{ 0, "pod-logs", VALUE_REQUIRED, "DIR", option_set_text, AT(pod_logs),
	  "where kubelet has a folder for each pod (default: /var/log/pods)" },
	{ 0, "inline", VALUE_NONE, NULL, option_set_flag, AT(reads_dwarf),
	  "also give native code its lines and inlined functions, which takes memory" },
	{ 0, "max-memory", VALUE_REQUIRED, "SIZE", option_set_size, AT(most_memory),
	  "start afresh after growing past this (default: 64M)" },
	{ 0 },
};

static const struct option_spec rate_options[] = {
	{ 'F', "freq", VALUE_REQUIRED, "HZ", option_set_frequency,
	  offsetof(struct sampling, frequency), "samples a second on each CPU (default: 99)" },
	{ 'm', "mmap-pages", VALUE_REQUIRED, "SIZE", option_set_ring_size,
	  offsetof(struct sampling, ring_size), "each CPU's ring (default: 2M)" },
	{ 0 },
};

static int run(struct recorder *recorder, const struct agent_settings *settings)
{
	struct error error;

	/* Having started afresh, it would be called "exe". */
	prctl(PR_SET_NAME, text_base_name(*recorder->command_line));

	enum agent_ending ending = agent_run(recorder, settings, &error);

	if (ending == AGENT_OUTGROWN) {
		terminal_say("the agent has grown past --max-memory, so it starts afresh");
		execv("/proc/self/exe", recorder->command_line);
		error_set(&error, "cannot start afresh: %s", strerror(errno));
	}
	if (ending != AGENT_STOPPED)
		terminal_say(error.message);
	return ending == AGENT_STOPPED ? EXIT_SUCCESS : EXIT_FAILURE;
}

int command_agent(int argc, char **argv, const struct global_options *global)
{
	struct recorder recorder;
	struct agent_settings settings = { .folder = "plumb-profiles",
					   .pod_logs = "/var/log/pods",
					   .interval = USUAL_SECONDS * NS_PER_SECOND,
					   .most_bytes = USUAL_FOLDER_SIZE,
					   .most_memory = USUAL_MOST_MEMORY };
	const struct option_group groups[] = { { agent_options, &settings },
					       { rate_options, &recorder.settings.sampling },
					       { target_options, &recorder.target } };
	const struct command_line command = {
		.global = global,
		.usage = "plumb agent [OPTIONS]",
		.summary =
			"Profiles the whole machine until it is stopped. Each interval's profile goes to\n"
			"a folder, or to a store if one is named.",
		.groups = groups,
		.group_count = COUNT_OF(groups),
	};
	int status;

	recorder_init(&recorder, global->whole_command_line, global->buildid_dir);
	recorder.notices = &terminal_notices;
	recorder.settings.sampling.frequency = USUAL_RATE;
	if (options_parse(&command, argc, argv, &status) >= 0)
		status = run(&recorder, &settings);
	recorder_free(&recorder);
	array_free(&settings.labels);
	return status;
}
