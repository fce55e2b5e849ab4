/* The events whose samples are made of a trace. Those that were not asked for are NULL. */
#pragma once

#include "itrace/itrace_options.h"
#include "perfdata/recording.h"
#include "perfdata/traced.h"

struct synth_events {
	struct event *instructions, *cycles, *branches, *transactions;
	struct event *others[SYNTH_COUNT];
};

/* What the trace can give them. */
struct synth_source {
	const struct event *event;
	bool has_times, has_cpus, has_cycles;
};

struct synth_events synth_events_add(struct recording *recording,
				     const struct itrace_options *options,
				     struct synth_source source);
