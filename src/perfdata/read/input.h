/* The bytes of a recording, front to back: a mapped file, or a stream read through a window. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"
#include "perfdata/read/pager.h"

struct input {
	int fd;
	const uint8_t *mapped; /* NULL for a stream */
	uint64_t mapped_size;
	uint64_t offset; /* of the next byte */
	uint64_t end; /* nothing from here on is read; UINT64_MAX for a stream */
	int read_error; /* an errno */

	struct pager *pager; /* or NULL */
	struct buffer window;
	size_t window_used;
};

/* Takes over `fd`. */
bool input_open(struct input *input, int fd, struct error *error);

/* Copies a stream of which nothing has been skipped to a temporary file, and maps that. */
bool input_make_seekable(struct input *input, struct error *error);

/* Takes over `fd`, and returns one that can be read more than once, or -1. */
int input_spool(int fd, struct error *error);

/* The next `size` bytes, or NULL if fewer are left. In a stream they last until the next call. */
const uint8_t *input_peek(struct input *input, size_t size);
/* Fails if fewer are left. */
bool input_skip(struct input *input, uint64_t size);

/* Call before reading all the records, if input_release_before will follow the reading. */
void input_start_paging(struct input *input);

/* Lets the kernel unmap what lies before `offset`, so that resident memory stays small. Those
 * bytes can still be read. */
void input_release_before(struct input *input, uint64_t offset);

void input_close(struct input *input);
