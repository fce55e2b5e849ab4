/* The commands. Each takes its own name as argv[0], and returns the exit status. */
#pragma once

#include "cli/parser.h"

extern const struct command commands[]; /* ends with one that has no name */

const struct command *command_named(const char *name, struct error *error);

int command_annotate(int argc, char **argv, const struct global_options *global);
int command_archive(int argc, char **argv, const struct global_options *global);
int command_buildid_cache(int argc, char **argv, const struct global_options *global);
int command_buildid_list(int argc, char **argv, const struct global_options *global);
int command_check(int argc, char **argv, const struct global_options *global);
int command_config(int argc, char **argv, const struct global_options *global);
int command_data(int argc, char **argv, const struct global_options *global);
int command_diff(int argc, char **argv, const struct global_options *global);
int command_doctor(int argc, char **argv, const struct global_options *global);
int command_evlist(int argc, char **argv, const struct global_options *global);
int command_export(int argc, char **argv, const struct global_options *global);
int command_flamegraph(int argc, char **argv, const struct global_options *global);
int command_inject(int argc, char **argv, const struct global_options *global);
int command_kallsyms(int argc, char **argv, const struct global_options *global);
int command_latency(int argc, char **argv, const struct global_options *global);
int command_lock(int argc, char **argv, const struct global_options *global);
int command_mem(int argc, char **argv, const struct global_options *global);
int command_c2c(int argc, char **argv, const struct global_options *global);
int command_probe(int argc, char **argv, const struct global_options *global);
int command_agent(int argc, char **argv, const struct global_options *global);
int command_sched(int argc, char **argv, const struct global_options *global);
int command_list(int argc, char **argv, const struct global_options *global);
int command_record(int argc, char **argv, const struct global_options *global);
int command_report(int argc, char **argv, const struct global_options *global);
int command_script(int argc, char **argv, const struct global_options *global);
int command_stat(int argc, char **argv, const struct global_options *global);
int command_stat_report(int argc, char **argv, const struct global_options *global);
int command_top(int argc, char **argv, const struct global_options *global);
int command_trace(int argc, char **argv, const struct global_options *global);
int command_trace_record(int argc, char **argv, const struct global_options *global);
int command_version(int argc, char **argv, const struct global_options *global);

struct recorder;

/* `record`, with what `add_events` adds once the flags are read. */
struct record_preset {
	const char *usage, *summary;
	bool (*add_events)(struct recorder *recorder, struct error *error);

	/* Flags of its own, which go before those of record; or NULL. What follows "--" is then
	 * record's again. */
	const struct option_spec *options;
	void *settings;
	bool (*prepare)(struct recorder *recorder, void *settings, struct error *error);
};

int command_record_with(int argc, char **argv, const struct global_options *global,
			const struct record_preset *preset);
