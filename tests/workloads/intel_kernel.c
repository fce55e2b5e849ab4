/* A library to preload, which makes the kernel act as on a CPU with traces and memory samples.
 *
 * The types 11 and 12 are PT and BTS. The first ring of a trace gets the file $TRACE: as much as
 * there is room for, whenever its event is turned on. Type 4 samples page faults, for their
 * addresses. $KCORE is a folder whose kcore and kallsyms stand for those in /proc. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <fcntl.h>
#include <linux/perf_event.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
#define REAL(function) ((__typeof__(function) *)dlsym(RTLD_NEXT, #function))

enum { CPU = 4, PT = 11, BTS = 12, MOST_FDS = 4096 };

static int is_trace[MOST_FDS];
static struct perf_event_mmap_page *page;
static unsigned char *ring;
static int overwrites;
static FILE *trace;

static void feed(void)
{
	for (int byte; trace &&
		       (overwrites || page->aux_head - page->aux_tail < page->aux_size - 1001) &&
		       (byte = getc(trace)) != EOF;) {
		ring[page->aux_head++ % page->aux_size] = (unsigned char)byte;
		page->aux_head %= overwrites ? page->aux_size : ~0ULL;
	}
}

long syscall(long number, ...)
{
	long words[6];
	va_list list;

	va_start(list, number);
	for (int i = 0; i < 6; i++)
		words[i] = va_arg(list, long);
	va_end(list);
	if (number != SYS_perf_event_open)
		return REAL(syscall)(number, words[0], words[1], words[2], words[3], words[4],
				     words[5]);

	struct perf_event_attr attr = *(struct perf_event_attr *)words[0];
	const int traces = attr.type == PT || attr.type == BTS;

	if (traces || attr.type == CPU) {
		attr.type = PERF_TYPE_SOFTWARE;
		attr.config = traces ? PERF_COUNT_SW_DUMMY : PERF_COUNT_SW_PAGE_FAULTS;
		attr.precise_ip = 0;
	}

	long fd = REAL(syscall)(number, &attr, words[1], words[2], words[3], words[4]);

	if (fd >= 0 && fd < MOST_FDS)
		is_trace[fd] = traces;
	return fd;
}

void *mmap64(void *address, size_t size, int protection, int flags, int fd, off64_t offset)
{
	const int is_aux =
		fd >= 0 && fd < MOST_FDS && is_trace[fd] && offset && (flags & MAP_SHARED);
	void *mapped = is_aux ? REAL(mmap64)(NULL, size, PROT_READ | PROT_WRITE,
					     MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)
			      : REAL(mmap64)(address, size, protection, flags, fd, offset);

	if (!ring && fd >= 0 && fd < MOST_FDS && is_trace[fd] && !offset)
		page = mapped;
	if (!ring && is_aux) {
		ring = mapped;
		overwrites = !(protection & PROT_WRITE);
		trace = getenv("TRACE") ? fopen(getenv("TRACE"), "re") : NULL;
		feed();
	}
	return mapped;
}

int ioctl(int fd, unsigned long request, void *argument);

int ioctl(int fd, unsigned long request, void *argument)
{
	if (request == PERF_EVENT_IOC_ENABLE && ring)
		feed();
	return REAL(ioctl)(fd, request, argument);
}

static const char *instead_of(const char *path)
{
	static _Thread_local char other[4096];

	if (!getenv("KCORE") ||
	    (strcmp(path, "/proc/kcore") != 0 && strcmp(path, "/proc/kallsyms") != 0))
		return path;
	snprintf(other, sizeof other, "%s%s", getenv("KCORE"), strrchr(path, '/'));
	return other;
}

int fstatat64(int folder, const char *path, struct stat64 *status, int flags)
{
	return REAL(fstatat64)(folder, instead_of(path), status, flags);
}

int openat64(int folder, const char *path, int flags, ...)
{
	va_list list;

	va_start(list, flags);

	const mode_t mode = va_arg(list, mode_t);

	va_end(list);
	return REAL(openat64)(folder, instead_of(path), flags, mode);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
