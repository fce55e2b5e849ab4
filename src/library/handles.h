/* What is behind the public interface's opaque types. */
#pragma once

#include "session/session.h"

#include <plumb/plumb.h>

struct plumb_frame {
	struct locations *locations;
	struct frame_ref ref;
};

struct plumb_sample {
	struct plumb_recording *recording;
	struct resolved_sample resolved;
};

/* Set `session`, and leave the rest as zeroes. */
struct plumb_recording {
	struct session *session;
	struct plumb_sample sample;

	/* Of that sample. */
	bool has_frames;
	struct frame_refs refs;
	ARRAY(struct plumb_frame) frames;
	struct arena texts;

	/* For one from plumb_open. */
	struct notices notices;
	struct arena settings;
	enum { READING, HAS_ENDED, HAS_FAILED } state;
	struct error failure;
};

/* As session_next, into `recording->sample`. */
enum read_result handles_next(struct plumb_recording *recording, struct error *error);

/* Leaves the session, and the recording itself. */
void handles_free(struct plumb_recording *recording);
