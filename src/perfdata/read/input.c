#include "perfdata/read/input.h"

#include "base/file.h"

#include <errno.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

enum { WINDOW_SIZE = 1024 * 1024 };

bool input_open(struct input *input, int fd, struct error *error)
{
	struct stat status;

	*input = (struct input){ .fd = fd, .end = UINT64_MAX };
	if (fstat(fd, &status) != 0 || !S_ISREG(status.st_mode) || status.st_size == 0)
		return true;
	if ((uint64_t)status.st_size > SIZE_MAX)
		return fail(error, "it is too large for a 32-bit machine");

	void *mapped = mmap(NULL, (size_t)status.st_size, PROT_READ, MAP_PRIVATE, fd, 0);

	if (mapped == MAP_FAILED)
		return fail(error, "cannot map it: %s", strerror(errno));
	input->mapped = mapped;
	input->mapped_size = input->end = (uint64_t)status.st_size;
	return true;
}

/* Reads more of a stream into the window. Fails at its end. */
static bool refill(struct input *input)
{
	struct buffer *window = &input->window;
	ssize_t size;

	array_reserve(window, WINDOW_SIZE);
	window->count -= input->window_used;
	memmove(window->items, window->items + input->window_used, window->count);
	input->window_used = 0;
	do
		size = read(input->fd, window->items + window->count,
			    window->capacity - window->count);
	while (size < 0 && errno == EINTR);
	if (size < 0)
		input->read_error = errno;
	else
		window->count += (size_t)size;
	return size > 0;
}

/* Closes the input. */
static int copy_to_temporary_file(struct input *input, struct error *error)
{
	FILE *spool = tmpfile();
	bool copied = spool;

	while (copied && input_peek(input, 1)) {
		copied = file_write_all(fileno(spool), input->window.items, input->window.count);
		input->window_used = input->window.count;
	}

	int fd = copied && !input->read_error ? dup(fileno(spool)) : -1;

	if (fd < 0)
		error_set(error, "cannot copy the input to a temporary file: %s",
			  strerror(input->read_error ? input->read_error : errno));
	if (spool)
		fclose(spool);
	input_close(input);
	return fd;
}

bool input_make_seekable(struct input *input, struct error *error)
{
	if (input->mapped)
		return true;

	int fd = copy_to_temporary_file(input, error);

	return fd >= 0 && input_open(input, fd, error);
}

int input_spool(int fd, struct error *error)
{
	struct stat status;

	if (fstat(fd, &status) == 0 && (S_ISREG(status.st_mode) || S_ISDIR(status.st_mode)))
		return fd;
	return copy_to_temporary_file(&(struct input){ .fd = fd, .end = UINT64_MAX }, error);
}

const uint8_t *input_peek(struct input *input, size_t size)
{
	if (size > input->end - input->offset)
		return NULL;
	if (input->mapped)
		return input->mapped + input->offset;
	while (input->window.count - input->window_used < size)
		if (!refill(input))
			return NULL;
	return input->window.items + input->window_used;
}

bool input_skip(struct input *input, uint64_t size)
{
	if (size > input->end - input->offset)
		return false;
	input->offset += size;
	while (!input->mapped && size) {
		if (!input_peek(input, 1))
			return false;

		size_t held = input->window.count - input->window_used;
		size_t step = size < held ? (size_t)size : held;

		input->window_used += step;
		size -= step;
	}
	return true;
}

void input_start_paging(struct input *input)
{
	input->pager = pager_start(input->mapped, (size_t)input->mapped_size);
}

void input_release_before(struct input *input, uint64_t offset)
{
	if (input->pager)
		pager_move(input->pager, (size_t)offset, (size_t)input->offset);
}

void input_close(struct input *input)
{
	pager_stop(input->pager);
	if (input->mapped)
		munmap((void *)input->mapped, (size_t)input->mapped_size);
	array_free(&input->window);
	file_close(input->fd);
	*input = (struct input){ .fd = -1 };
}
