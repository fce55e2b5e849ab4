/* What each language's runtime does for the recorder. The process's memory is untrusted, and is
 * read some milliseconds after the sample. */
#pragma once

#include "base/process_memory.h"
#include "runtime/common/loaded_binary.h"
#include "runtime/common/places.h"
#include "unwind/walk/unwind.h"

/* One for the whole recording. */
struct runtime_context {
	struct places places;
	struct python_codes *python_codes;
	struct runtime_hints *hints; /* NULL without BPF */
	bool stops_threads; /* at every sample, so that notes can be taken without it */
	uint64_t era; /* changes with each batch of samples, by when memory may have changed too */
	/* Changes every two seconds. A frame that checks out in other ways has its code looked at
	 * again only then, as that takes a system call. */
	uint64_t age;
};

/* How lately something must have been seen to be still there. */
enum freshness { IN_THIS_AGE, IN_THIS_ERA };

/* A batch can hold samples from while the one before was being read. */
static inline bool runtime_predates_batch(const struct runtime_context *context, uint64_t era)
{
	return era + 1 < context->era;
}

/* Each runtime's own state starts with this. Forked processes share it. */
struct runtime {
	const struct runtime_type *type;
	struct runtime_context *context;
	struct loaded_binary loaded;
	const struct arch *arch;
	pid_t pid; /* that loaded it */
	enum runtime_status status;
	char version[32];

	uint64_t attached_at;
	bool has_ended; /* as a read has shown */
	struct memory_line *lines; /* what has been read in this era */

	/* For runtimes.c only. */
	uint32_t users;
	uint64_t image;
};

struct runtime_sample {
	pid_t pid;
	const struct stack_copy *stack;
	struct cursor notes;
	struct hosted_frames *frames; /* to add to */
};

/* Leaf first. */
struct native_stack {
	const uint64_t *addresses, *stack_pointers;
	size_t count;
	bool is_whole;
};

/* Where a frame's code is. */
struct code_site {
	const struct binary *binary;
	uint64_t offset;
};

/* Any function but `attach` may be NULL. */
struct runtime_type {
	const char *mark; /* a symbol that only this runtime exports */
	size_t size; /* of its state, which starts as zeroes */

	/* Sets the version and the status, from the files alone. `program` is the process's. */
	void (*attach)(struct runtime *runtime, const struct loaded_binary *program);
	void (*fill_in_hint)(const struct runtime *runtime, struct runtime_hint *hint);
	void (*start_sample)(struct runtime *runtime, const struct runtime_sample *sample);
	/* For frames that are on the native stack. */
	enum guidance (*leave_frame)(struct runtime *runtime, const struct runtime_sample *sample,
				     struct code_site site, struct guided_frame *frame);
	/* For those that are elsewhere, once the native ones are known. */
	void (*place_frames)(struct runtime *runtime, const struct runtime_sample *sample,
			     const struct native_stack *native);
	void (*detach)(struct runtime *runtime);
};

/* Fails unless it gets all. If that is not permitted, the status says so from then on. */
bool runtime_read(struct runtime *runtime, uint64_t address, void *bytes, size_t size);

/* These give 0 on failure. */
uint64_t runtime_word(struct runtime *runtime, uint64_t address);
uint32_t runtime_u32(struct runtime *runtime, uint64_t address);
