/* The places in code that `script` prints: stacks, the sampled instruction, and branches. */
#pragma once

#include "session/session.h"

/* -F chooses fields for each class of event. */
enum event_class {
	CLASS_HARDWARE,
	CLASS_SOFTWARE,
	CLASS_TRACEPOINT,
	CLASS_SYNTHESIZED,
	CLASS_COUNT
};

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
	SHOWS_BRANCH_SYMBOLS = 1 << 8,
	SHOWS_BINARY_OFFSET = 1 << 9,
	SHOWS_LENGTHS = 1 << 10, /* of the instructions between branches */
	SHOWS_DISASSEMBLY = 1 << 11, /* likewise */
	SHOWS_BRANCH_BYTES = 1 << 12,
	SHOWS_BRANCH_COUNTERS = 1 << 13,
	SHOWS_TARGET = 1 << 14,
};

/* Set those above the gap, and leave the rest as zeroes. */
struct script_frames {
	struct session *session;
	bool full_source_path, shows_kernel_path;
	const struct interner *last_functions; /* at which a stack is ended */

	struct frame_refs frames;
	/* Each frame's line is put together once: by class of event, location, then depth. */
	ARRAY(struct line *) lines[CLASS_COUNT];
	ARRAY(const char *) places[CLASS_COUNT]; /* likewise, what follows a lone address */
	struct arena arena;
};

void script_frames_add_stack(struct script_frames *printer, struct buffer *out,
			     const struct resolved_sample *resolved, unsigned effects);
void script_frames_add_place(struct script_frames *printer, struct buffer *out,
			     const struct resolved_sample *resolved, unsigned effects);
/* For a sample that is a branch. */
void script_frames_add_target(struct script_frames *printer, struct buffer *out,
			      const struct resolved_sample *resolved, unsigned effects);
void script_frames_add_branches(struct script_frames *printer, struct buffer *out,
				const struct resolved_sample *resolved, unsigned effects);

void script_frames_free(struct script_frames *printer);
