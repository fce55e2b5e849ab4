/* The places in code that `script` prints: stacks, the sampled instruction, and branches. */
#pragma once

#include "session/session.h"

/* -F chooses fields for each class of event. */
enum event_class { CLASS_HARDWARE, CLASS_SOFTWARE, CLASS_TRACEPOINT, CLASS_COUNT };

enum event_class event_class_of(const struct event *event);

/* What one field does to the text of others. */
enum field_effect {
	SHOWS_PID = 1 << 0,
	SHOWS_TID = 1 << 1,
	SHOWS_CODE = 1 << 2,
	SHOWS_SYMBOL = 1 << 3,
	SHOWS_OFFSET = 1 << 4,
	SHOWS_BINARY = 1 << 5,
	SHOWS_LINE = 1 << 6,
	SHOWS_BRANCH_ADDRESSES = 1 << 7,
};

/* Set `session` and `full_source_path`, and leave the rest as zeroes. */
struct script_frames {
	struct session *session;
	bool full_source_path;

	struct frame_refs frames;
	/* Each frame's line is put together once: by class of event, location, then depth. */
	ARRAY(struct line *) lines[CLASS_COUNT];
	struct arena arena;
};

void script_frames_add_stack(struct script_frames *printer, struct buffer *out,
			     const struct resolved_sample *resolved, unsigned effects);
void script_frames_add_place(struct script_frames *printer, struct buffer *out,
			     const struct resolved_sample *resolved, unsigned effects);
void script_frames_add_branches(struct script_frames *printer, struct buffer *out,
				const struct resolved_sample *resolved, unsigned effects);

void script_frames_free(struct script_frames *printer);
