/* One step that a session's records and samples go through. */
#pragma once

#include "machine/state/machine.h"
#include "perfdata/wait_details.h"

/* It lasts until the next one is taken. */
struct resolved_sample {
	struct sample sample;
	struct thread *thread;
	uint32_t location;
	uint32_t event; /* under which it is counted */
	uint32_t parallelism; /* how many threads were running; 1 if that is not known */
	/* Only in a session that finds places. The cause of what is no wait is CAUSE_NONE. */
	struct wait_details wait;
	const struct event *stored_as; /* whose fields its record has */
};

enum verdict { VERDICT_KEEP, VERDICT_DROP, VERDICT_FAIL };

/* Any of the functions may be NULL. A sample goes through each stage's `take_sample`, is resolved,
 * and goes through each `take_resolved`. They may change it. */
struct stage {
	void *context;
	/* For all but samples, before the machine has them. Fails if the record is malformed. */
	bool (*take_record)(void *context, const struct recording *recording,
			    const struct record *record);
	/* Returns whether to keep it. */
	bool (*take_sample)(void *context, struct sample *sample);
	enum verdict (*take_resolved)(void *context, struct resolved_sample *resolved,
				      struct error *error);
};
