/* What is wrong with a recording, gathered in the same pass that reads its samples. */
#pragma once

#include "analysis/doctor/diagnosis_address.h"
#include "analysis/doctor/finding.h"

struct event_evidence {
	uint64_t samples, thinned_samples;
	double period, thinned_period, period_by_stop[STOP_REASON_COUNT];
	uint64_t by_verdict[ADDRESS_VERDICT_COUNT];
	struct number_range not_code; /* the lowest and highest such address */
};

struct binary_evidence {
	uint64_t samples; /* that have it anywhere in their stack */
	uint64_t latest_sample;
};

struct cut_evidence {
	enum stop_reason reason;
	struct binary *binary; /* where the stacks end, or NULL */
	uint64_t samples;
};

/* Start with all zeroes but for `session` and `counts_missing_binaries`. */
struct diagnosis {
	struct session *session; /* must outlast it */
	/* Also counts the samples that pass through a missing binary, which takes a look at every
	 * frame. Without it, such binaries give no finding. */
	bool counts_missing_binaries;

	/* For diagnosis*.c only. */
	uint64_t samples, kernel_samples;
	uint64_t samples_by_fault[BINARY_FAULT_COUNT];
	size_t checked_locations;
	bool has_faulty_binary; /* among those */
	struct address_checker checker;
	ARRAY(struct event_evidence) events;
	ARRAY(struct binary_evidence) binaries;
	ARRAY(uint64_t) samples_by_location;
	ARRAY(struct cut_evidence) cuts;
	struct map cut_by_key;
};

/* `stack` may be empty. */
void diagnosis_add(struct diagnosis *diagnosis, const struct resolved_sample *resolved,
		   struct stack stack);

/* Call it once the session has been read, and its locations have their names. The findings are in
 * descending order of samples. */
struct findings diagnosis_conclude(const struct diagnosis *diagnosis);

/* Tells the session's notices, in one line, of the worst finding that touches over 5% of the
 * samples. What session_tell_losses says is left to it. `file` names the recording. */
void diagnosis_tell_worst(const struct diagnosis *diagnosis, const char *file);

void diagnosis_free(struct diagnosis *diagnosis);
