#include "base/process_memory.h"

#include "base/file.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/uio.h>
#include <unistd.h>

/* The only way for a 32-bit plumb to reach the high addresses of a 64-bit process. */
static bool read_through_proc(pid_t pid, uint64_t address, void *bytes, size_t size)
{
	char path[32];

	snprintf(path, sizeof path, "/proc/%d/mem", pid);

	int fd = open(path, O_RDONLY | O_CLOEXEC);
	bool whole = fd >= 0 && pread(fd, bytes, size, (off_t)address) == (ssize_t)size;

	file_close(fd);
	return whole;
}

bool process_memory_read(pid_t pid, uint64_t address, void *bytes, size_t size)
{
	struct iovec here = { bytes, size };
	struct iovec there = { (void *)(uintptr_t)address, size };

	if ((uintptr_t)there.iov_base != address)
		return read_through_proc(pid, address, bytes, size);
	return process_vm_readv(pid, &here, 1, &there, 1, 0) == (ssize_t)size;
}
