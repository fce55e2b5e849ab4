/* Whether the address of a sample can be that of an instruction. It needs no symbols or binaries.
 */
#pragma once

#include "session/session.h"

enum address_verdict {
	ADDRESS_PLAUSIBLE,
	ADDRESS_ZERO,
	ADDRESS_NOT_CODE, /* in kernel mode, where the kernel can have no code */
	ADDRESS_UNMAPPED, /* in user mode, where the process is not known to have code */
	ADDRESS_VERDICT_COUNT,
};

/* Where the recorded kernel can have code. All zeroes is one that has not looked yet. */
struct address_checker {
	size_t binaries_seen;
	uint64_t end_of_user_files;
	uint64_t lowest, highest;
	uint64_t gap_start, gap_size; /* between those, but without code */
	bool has_own_address_space;
};

enum address_verdict address_check_sample(struct address_checker *checker,
					  const struct session *session,
					  const struct resolved_sample *resolved);

/* Whether that many of an event's samples are more than sound machines give now and then. */
bool address_verdict_is_systematic(enum address_verdict verdict, const struct event *event,
				   uint64_t count, uint64_t of);
