#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/uio.h>

/* Reads another process's memory as it is now. Fails unless it gets all of it. */
static inline bool process_memory_read(pid_t pid, uint64_t address, void *bytes, size_t size)
{
	struct iovec here = { bytes, size };
	struct iovec there = { (void *)(uintptr_t)address, size };

	return process_vm_readv(pid, &here, 1, &there, 1, 0) == (ssize_t)size;
}
