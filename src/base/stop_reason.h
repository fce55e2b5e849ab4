/* Why a stack ends where it does. Recordings store these numbers, so they never change. */
#pragma once

#include <stdbool.h>

enum stop_reason {
	STOP_UNKNOWN = 0, /* the kernel walked the stack, and does not say */
	STOP_ROOT = 1,
	STOP_COPY_ENDED = 2,
	STOP_NO_UNWIND_INFO = 3,
	STOP_BINARY_MISSING = 4,
	STOP_BAD_FRAME = 5,
	STOP_DEPTH_LIMIT = 6,
	STOP_NO_FRAME_POINTER = 7,
	STOP_COPY_LOST = 8,
	STOP_UNKNOWN_ARCHITECTURE = 9,
	STOP_LBR_ENDED = 10,
	STOP_CHAIN_LOST = 11,
	STOP_RETURN_PROBE = 12,
	STOP_SWITCHING = 13,
	STOP_SKID = 14,
	STOP_MAPPINGS_UNKNOWN = 15,
	STOP_REGISTERS_UNKNOWN = 16,
	STOP_LANGUAGE_FRAMES = 17,
	STOP_WAIT_UNSEEN = 18,
	STOP_NOT_RECORDED = 19,
	STOP_STACK_SKIPPED = 20,
	STOP_NOT_STOPPED = 21,
	STOP_TRACE_BEGAN = 22,
	STOP_TRACE_GAP = 23,
	STOP_NO_MATCHING_CALL = 24,
	STOP_REASON_COUNT = 32, /* all that a recording has room for */
};

static inline bool stop_reason_is_cut(enum stop_reason reason)
{
	return reason > STOP_ROOT;
}

/* For a reason that cuts a stack, what stands in "[cut: ...]". */
const char *stop_reason_name(enum stop_reason reason);
