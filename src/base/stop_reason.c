#include "base/stop_reason.h"

const char *stop_reason_name(enum stop_reason reason)
{
	static const char *const names[STOP_REASON_COUNT] = {
		[STOP_COPY_ENDED] = "copy ended",
		[STOP_NO_UNWIND_INFO] = "no unwind info",
		[STOP_BINARY_MISSING] = "binary missing",
		[STOP_BAD_FRAME] = "bad frame",
		[STOP_DEPTH_LIMIT] = "depth limit",
		[STOP_NO_FRAME_POINTER] = "no frame pointer",
		[STOP_COPY_LOST] = "copy lost",
		[STOP_UNKNOWN_ARCHITECTURE] = "unknown architecture",
		[STOP_LBR_ENDED] = "LBR ended",
		[STOP_CHAIN_LOST] = "chain lost",
		[STOP_RETURN_PROBE] = "return probe",
		[STOP_SWITCHING] = "switching stacks",
		[STOP_SKID] = "skid",
		[STOP_MAPPINGS_UNKNOWN] = "mappings unknown",
		[STOP_REGISTERS_UNKNOWN] = "registers unknown",
		[STOP_LANGUAGE_FRAMES] = "frames unread",
		[STOP_WAIT_UNSEEN] = "wait unseen",
		[STOP_NOT_RECORDED] = "not recorded",
		[STOP_STACK_SKIPPED] = "stack skipped",
		[STOP_NOT_STOPPED] = "not stopped",
		[STOP_TRACE_BEGAN] = "before the trace",
		[STOP_TRACE_GAP] = "gap in the trace",
		[STOP_NO_MATCHING_CALL] = "no matching call",
	};

	return names[reason] ? names[reason] : "unknown reason";
}
