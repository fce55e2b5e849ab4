/* libplumb: reads a perf.data file of any version, byte order or architecture, and gives its
 * samples in time order, with their stacks unwound and named.
 *
 * Later versions only add to this header. A recording and all that comes from it belong to one
 * thread at a time. All text is UTF-8, with \xNN for any byte that is not safe to print. If memory
 * runs out, the library ends the process with a message. */
#ifndef PLUMB_PLUMB_H
#define PLUMB_PLUMB_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

struct perf_event_attr;
struct plumb_recording;
struct plumb_sample;
struct plumb_frame;

/* Recordings. */

/* Start with `{ .size = sizeof options }`. The rest may be NULL or 0, and is copied. */
struct plumb_options {
	size_t size;
	const char *symfs, *kallsyms, *vmlinux, *buildid_dir; /* as plumb's flags of those names */
	/* Is told what the user should know: that the file is cut short, say, or names are missing.
	 */
	void (*warn)(void *context, const char *message);
	void *context;
	uint64_t flags; /* PLUMB_NO_* */
};

enum { PLUMB_NO_INLINES = 1 << 0, PLUMB_NO_DEMANGLING = 1 << 1 };

/* `path` may be "-" for standard input, and `options` NULL. Returns NULL on failure. */
struct plumb_recording *plumb_open(const char *path, const struct plumb_options *options);

/* Returns 1 and sets `sample`, which lasts until the next call; 0 at the end; or -1 on failure. */
int plumb_next(struct plumb_recording *recording, const struct plumb_sample **sample);

/* Accepts NULL. */
void plumb_close(struct plumb_recording *recording);

/* Why this thread's latest failure happened. It may have several lines. */
const char *plumb_error(void);

/* As `uname -m` gave it where the recording was made, or "" if that is not known. */
const char *plumb_arch(const struct plumb_recording *recording);

/* Events are numbered from 0. Past the last, the other two give NULL. */
size_t plumb_event_count(const struct plumb_recording *recording);
const char *plumb_event_name(const struct plumb_recording *recording, size_t event);
/* In the host's byte order. Its `size` says how much of it there is. */
const struct perf_event_attr *plumb_event_attr(const struct plumb_recording *recording,
					       size_t event);

/* Samples. What an event does not record is 0, or -1 for ids and the CPU. Unless it says otherwise,
 * text lasts as long as the recording. */

size_t plumb_sample_event(const struct plumb_sample *sample);
uint64_t plumb_sample_time(const struct plumb_sample *sample); /* in nanoseconds */
uint64_t plumb_sample_period(const struct plumb_sample *sample);
uint64_t plumb_sample_ip(const struct plumb_sample *sample);
uint64_t plumb_sample_data_address(const struct plumb_sample *sample);
int32_t plumb_sample_pid(const struct plumb_sample *sample);
int32_t plumb_sample_tid(const struct plumb_sample *sample);
int32_t plumb_sample_cpu(const struct plumb_sample *sample);
const char *plumb_sample_comm(const struct plumb_sample *sample);

/* The whole PERF_RECORD_SAMPLE as it is stored, which may not be aligned, and whether its byte
 * order is not the host's. It lasts as long as the sample. */
const void *plumb_sample_record(const struct plumb_sample *sample, size_t *size, bool *is_swapped);

/* Frames, leaf first, with one for each inlined function. A sample without a stack has those of its
 * own address. Nothing is unwound or looked up until one of these is called. */

/* NULL past the last. It lasts as long as the sample. */
const struct plumb_frame *plumb_sample_frame(const struct plumb_sample *sample, size_t index);

enum {
	PLUMB_FRAME_INLINED = 1 << 0, /* into the next */
	PLUMB_FRAME_KERNEL = 1 << 1,
	/* It is no place, but ends a stack that is not whole. Its function is "[cut: REASON]". */
	PLUMB_FRAME_CUT = 1 << 2,
};

unsigned plumb_frame_flags(const struct plumb_frame *frame);
/* What is not known is NULL or 0. */
const char *plumb_frame_function(const struct plumb_frame *frame);
const char *plumb_frame_binary(const struct plumb_frame *frame); /* its path */
const char *plumb_frame_file(const struct plumb_frame *frame);
uint32_t plumb_frame_line(const struct plumb_frame *frame);
/* Where its names were looked up, which for a caller is within the call: an offset in the binary's
 * file or, in the kernel, in generated code and without a binary, an address. */
uint64_t plumb_frame_offset(const struct plumb_frame *frame);

/* A tracepoint's fields. They fail, with NULL or false, if the sample has no such field. */

/* NULL past the last. */
const char *plumb_sample_field_name(const struct plumb_sample *sample, size_t index);
/* A number, or an item of an array; `item` is otherwise 0. It has the sign that its format states.
 */
bool plumb_sample_field_number(const struct plumb_sample *sample, const char *name, size_t item,
			       int64_t *value);
/* Fails for a field that is not text. It lasts as long as the sample. */
const char *plumb_sample_field_text(const struct plumb_sample *sample, const char *name);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#endif
