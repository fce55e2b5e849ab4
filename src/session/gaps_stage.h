#pragma once

#include "perfdata/read/gaps.h"
#include "session/stage.h"

static inline bool gaps_stage_take(void *gaps, const struct recording *recording,
				   const struct record *record)
{
	(void)recording;
	gaps_add_record(gaps, record);
	return true;
}

/* It tells them of each gap that the recording does. */
static inline struct stage gaps_stage(struct gaps *gaps)
{
	return (struct stage){ gaps, .take_record = gaps_stage_take };
}
