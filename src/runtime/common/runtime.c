#include "runtime/common/runtime.h"

#include <errno.h>

/* A system call takes as long as copying some kilobytes, and objects that belong together lie
 * close.
 */
enum { LINE_SIZE = 1024, LINE_COUNT = 128 };

struct memory_line {
	uint64_t start, era;
	uint8_t bytes[LINE_SIZE];
};

static bool read_now(struct runtime *runtime, uint64_t address, void *bytes, size_t size)
{
	errno = 0;
	if (process_memory_read(runtime->pid, address, bytes, size))
		return true;
	runtime->has_ended |= errno == ESRCH;
	if (errno == EPERM)
		runtime->status = RUNTIME_FORBIDDEN;
	return false;
}

bool runtime_read(struct runtime *runtime, uint64_t address, void *bytes, size_t size)
{
	size_t offset = (size_t)(address % LINE_SIZE);

	if (offset + size > LINE_SIZE)
		return read_now(runtime, address, bytes, size);
	if (!runtime->lines)
		runtime->lines = allocate_zeroed(LINE_COUNT, sizeof *runtime->lines);

	struct memory_line *line = &runtime->lines[address / LINE_SIZE % LINE_COUNT];

	if (line->start != address - offset || line->era != runtime->context->era) {
		line->start = address - offset;
		line->era = read_now(runtime, line->start, line->bytes, LINE_SIZE)
				    ? runtime->context->era
				    : 0;
	}
	memcpy(bytes, line->bytes + offset, line->era ? size : 0);
	return line->era;
}

uint64_t runtime_word(struct runtime *runtime, uint64_t address)
{
	uint64_t word;

	return runtime_read(runtime, address, &word, sizeof word) ? word : 0;
}

uint32_t runtime_u32(struct runtime *runtime, uint64_t address)
{
	uint32_t number;

	return runtime_read(runtime, address, &number, sizeof number) ? number : 0;
}
