#include "base/process_memory.h"

#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/uio.h>
#include <unistd.h>

/* The only way for a 32-bit plumb to reach the high addresses of a 64-bit process. */
static ssize_t read_through_proc(pid_t pid, uint64_t address, void *bytes, size_t size)
{
	char path[32];

	snprintf(path, sizeof path, "/proc/%d/mem", pid);

	int fd = open(path, O_RDONLY | O_CLOEXEC);
	ssize_t count = pread(fd, bytes, size, (off_t)address);

	file_close(fd);
	return count;
}

size_t process_memory_read_some(pid_t pid, uint64_t address, void *bytes, size_t size)
{
	struct iovec here = { bytes, size };
	struct iovec there = { (void *)(uintptr_t)address, size };
	ssize_t count = (uintptr_t)there.iov_base == address
				? process_vm_readv(pid, &here, 1, &there, 1, 0)
				: read_through_proc(pid, address, bytes, size);

	return count > 0 ? (size_t)count : 0;
}

bool process_memory_read(pid_t pid, uint64_t address, void *bytes, size_t size)
{
	return process_memory_read_some(pid, address, bytes, size) == size;
}

bool process_exists(pid_t pid)
{
	return pid > 0 && (kill(pid, 0) == 0 || errno != ESRCH);
}
