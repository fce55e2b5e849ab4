/* A library to preload, which makes perf_event_open act as on another machine.
 *
 * It has two kinds of core: type 4 on CPU 0, and type 8 on CPU 1. Their events count nanoseconds,
 * as a clock on that CPU does. With OLD_KERNEL set, it has one kind, with a precision of 2, and
 * does not know PERF_FORMAT_LOST. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <linux/perf_event.h>
#include <stdarg.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { BIG = 4, SMALL = 8 };

static long refuse(int cause)
{
	errno = cause;
	return -1;
}

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
long syscall(long number, ...)
{
	long (*real)(long, ...) = (long (*)(long, ...))dlsym(RTLD_NEXT, "syscall");
	long words[6];
	va_list list;

	va_start(list, number);
	for (int i = 0; i < 6; i++)
		words[i] = va_arg(list, long);
	va_end(list);
	if (number != SYS_perf_event_open)
		return real(number, words[0], words[1], words[2], words[3], words[4], words[5]);

	struct perf_event_attr attr = *(struct perf_event_attr *)words[0];
	int is_generic = attr.type == PERF_TYPE_HARDWARE || attr.type == PERF_TYPE_HW_CACHE;
	unsigned long kind = is_generic ? attr.config >> PERF_PMU_TYPE_SHIFT : attr.type;
	int cpu = (int)words[2], own_cpu = kind == SMALL;

	if (getenv("OLD_KERNEL")) {
		if ((attr.read_format & PERF_FORMAT_LOST) || attr.precise_ip > 2)
			return refuse(EINVAL);
	} else if (is_generic || kind == BIG || kind == SMALL) {
		if (kind && cpu >= 0 && cpu != own_cpu)
			return refuse(ENOENT);
		cpu = cpu < 0 ? own_cpu : cpu;
	}
	if (is_generic || kind == BIG || kind == SMALL) {
		attr.type = PERF_TYPE_SOFTWARE;
		attr.config = PERF_COUNT_SW_CPU_CLOCK;
		attr.precise_ip = 0;
	}
	return real(number, &attr, words[1], (long)cpu, words[3], words[4]);
}
