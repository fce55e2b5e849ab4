/* The runtimes in the processes that are being recorded. */
#pragma once

#include "runtime/common/runtime.h"

/* Those of one process. All zeroes is none. */
struct runtimes {
	struct runtime *by_language[LANGUAGE_COUNT];
	bool has_any;
};

/* Whether the binary holds one that the process has not attached to yet. */
bool runtimes_would_attach(const struct runtimes *runtimes, struct binary *binary);

struct attachment {
	pid_t pid;
	uint64_t time;
	struct loaded_binary binary, program;
};

void runtimes_attach(struct runtimes *runtimes, struct runtime_context *context,
		     const struct attachment *attachment);

/* Has BPF take notes in each process with that image_key. */
void runtimes_publish(const struct runtimes *runtimes, uint64_t image);

/* For a forked process. */
void runtimes_share(struct runtimes *child, const struct runtimes *parent);

void runtimes_clear(struct runtimes *runtimes);

/* Whether the frames of any are read, and whether those of any are on the native stack. */
bool runtimes_are_read(const struct runtimes *runtimes);
bool runtimes_use_native_stack(const struct runtimes *runtimes);

/* As in struct runtime_type. */
void runtimes_start_sample(const struct runtimes *runtimes, const struct runtime_sample *sample);
enum guidance runtimes_leave_frame(const struct runtimes *runtimes,
				   const struct runtime_sample *sample, struct code_site site,
				   struct guided_frame *frame);

/* After it, the sample's frames are in order, and none follows a cut. */
void runtimes_place_frames(const struct runtimes *runtimes, const struct runtime_sample *sample,
			   const struct native_stack *native);

/* Takes the notes that BPF would, for a thread that is not running. */
void runtimes_note_waiting_thread(const struct runtimes *runtimes, pid_t tid,
				  uint64_t thread_pointer, struct buffer *notes);

void runtime_context_take_notes(struct runtime_context *context, struct cursor lasting_notes);

void runtime_context_free(struct runtime_context *context);
