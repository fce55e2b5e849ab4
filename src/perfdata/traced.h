/* What a sample that is made from a hardware trace has besides its record. */
#pragma once

#include <stdint.h>

/* perf's filters see these bits. */
enum branch_flag {
	IS_BRANCH = 1 << 0,
	IS_CALL = 1 << 1,
	IS_RETURN = 1 << 2,
	IS_CONDITIONAL = 1 << 3,
	IS_SYSTEM = 1 << 4,
	IS_ASYNC = 1 << 5,
	IS_INTERRUPT = 1 << 6,
	IS_ABORT = 1 << 7,
	IS_TRACE_BEGIN = 1 << 8,
	IS_TRACE_END = 1 << 9,
	IS_IN_TRANSACTION = 1 << 10,
};

struct traced {
	uint32_t flags; /* enum branch_flag */
	uint32_t depth; /* of a call or a return: how many calls are open, with its own */
	uint64_t instructions, cycles; /* since the last sample that had any; or 0 */
};

/* The type of the events that only a decoder makes, and their configs. Each has its own raw field.
 */
#define TYPE_SYNTHESIZED UINT32_C(0x80000000)

enum synthesized_event {
	SYNTH_PTWRITE, /* a flag for an exact address, and the value */
	SYNTH_MWAIT, /* nothing, and the hints with the extensions from bit 32 */
	SYNTH_PWRE, /* nothing, and the state that the core goes to sleep in */
	SYNTH_EXSTOP, /* a flag for an exact address */
	SYNTH_PWRX, /* nothing, and the states that it slept in with why it woke */
	SYNTH_CBR, /* the clock's ratio with the nominal one from bit 16, and the kHz */
	SYNTH_PSB, /* nothing, and its offset in the trace */
	SYNTH_COUNT,
};
