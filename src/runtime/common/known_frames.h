/* Remembers frames at calls, so that most take one look at one line of the CPU's cache. All zeroes
 * is empty. */
#pragma once

#include "base/memory.h"

#include <stdint.h>

enum { KNOWN_FRAME_BITS = 13 };

struct known_frame {
	uint64_t key, check; /* what tells it from any other frame */
	uint64_t generation;
	uint32_t place; /* 0 if it has none */
	uint32_t size;
};

struct known_frames {
	struct known_frame *all;
	uint64_t generation; /* changing it forgets them */
};

static inline struct known_frame *known_frames_slot(const struct known_frames *frames, uint64_t key,
						    uint64_t check)
{
	return &frames->all[(key ^ check << 7) * UINT64_C(0x9e3779b97f4a7c15) >>
			    (64 - KNOWN_FRAME_BITS)];
}

/* NULL if it is not there. */
static inline const struct known_frame *known_frames_find(const struct known_frames *frames,
							  uint64_t key, uint64_t check)
{
	const struct known_frame *frame =
		frames->all ? known_frames_slot(frames, key, check) : NULL;

	return frame && frame->key == key && frame->check == check &&
			       frame->generation == frames->generation
		       ? frame
		       : NULL;
}

static inline void known_frames_add(struct known_frames *frames, struct known_frame frame)
{
	if (!frames->all)
		frames->all = allocate_zeroed(1 << KNOWN_FRAME_BITS, sizeof *frames->all);
	frame.generation = frames->generation;
	*known_frames_slot(frames, frame.key, frame.check) = frame;
}

static inline void known_frames_remove(struct known_frames *frames, uint64_t key, uint64_t check)
{
	if (frames->all)
		known_frames_slot(frames, key, check)->generation = frames->generation - 1;
}
