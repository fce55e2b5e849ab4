/* How a recording stores the frames of Python, Java and JavaScript: see docs/file-format.md. */
#pragma once

#include "perfdata/sample.h"

/* Among places, it says that the stack cannot be shown beyond its host. */
enum { PLACE_CUT = (1 << 24) - 1, MOST_PLACES = PLACE_CUT - 1 };

/* A language's frame is run by a native one, its host, and is shown as that one's caller. */
struct hosted_frame {
	uint32_t host; /* counts the user frames from the leaf */
	uint32_t place;
};

/* Innermost first. */
struct hosted_frames {
	struct hosted_frame *items;
	size_t count, capacity;
};

static inline void hosted_frames_add(struct hosted_frames *frames, size_t host, uint32_t place)
{
	array_push(frames, (struct hosted_frame){ (uint32_t)host, place });
}

/* At most how many chain entries' room that many frames take, among that many native ones. */
size_t hosted_frames_room(size_t count, size_t native_count);

/* Adds them to the last sample in `out`, which is at `start`. */
void hosted_frames_encode(struct buffer *out, size_t start, const struct hosted_frame *frames,
			  size_t count);

bool sample_has_hosted_frames(const struct sample *sample);

/* Replaces `frames` with the sample's. A place that the recording lacks becomes PLACE_CUT. */
void hosted_frames_decode(const struct recording *recording, const struct sample *sample,
			  struct hosted_frames *frames);

/* `number` is one more than that of the one before. */
void language_function_encode(const struct recording *recording, struct buffer *out,
			      uint32_t number, const struct language_function *function);
void language_place_encode(const struct recording *recording, struct buffer *out, uint32_t number,
			   const struct language_place *place);
void recorded_runtime_encode(const struct recording *recording, struct buffer *out,
			     const struct recorded_runtime *runtime);

/* Takes the rest of a RECORD_EVENT_UPDATE of any kind. */
void language_frames_decode_update(struct recording *recording, uint64_t kind, struct cursor *body);
