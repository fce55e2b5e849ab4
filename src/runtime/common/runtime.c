#include "runtime/common/runtime.h"

#include <errno.h>

bool runtime_read(struct runtime *runtime, uint64_t address, void *bytes, size_t size)
{
	errno = 0;
	if (process_memory_read(runtime->pid, address, bytes, size))
		return true;
	if (errno == EPERM)
		runtime->status = RUNTIME_FORBIDDEN;
	return false;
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
