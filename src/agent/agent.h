/* Profiles a target without end. Each interval's profile goes to a folder, and from there to a
 * store if one is named. */
#pragma once

#include "agent/destination.h"
#include "record/recorder/recorder.h"

struct agent_settings {
	struct destination_flags destination;
	const char *folder, *pod_logs;
	uint64_t interval; /* in nanoseconds */
	uint64_t most_bytes; /* of the folder */
	uint64_t most_memory;
	struct text_list labels; /* each as NAME=VALUE */
	bool reads_dwarf;
};

enum agent_ending {
	AGENT_FAILED,
	AGENT_STOPPED,
	AGENT_OUTGROWN, /* it should start afresh, and the signals that stop it are still held back
			 */
};

/* The recorder has its target, its frequency and its notices. */
enum agent_ending agent_run(struct recorder *recorder, const struct agent_settings *settings,
			    struct error *error);
