/* The machine that is being recorded. */
#pragma once

#include "base/mapped_file.h"
#include "capture/host/id_list.h"
#include "perfdata/recording.h"

#include <time.h>

/* In ascending order, and never empty. The caller frees it. */
struct id_list host_online_cpus(void);

/* Fills in what a recording says about its machine. */
void host_describe(struct recording *recording, clockid_t clock);

/* Calls `take` with the kernel's mapping, and then with each module's. */
void host_for_each_kernel_mapping(void (*take)(void *context, const struct mapped_file *mapping),
				  void *context);

/* How many nanoseconds this process's CLOCK_MONOTONIC is ahead of the kernel's, which is what a
 * time namespace does. */
uint64_t host_clock_offset(clockid_t clock);
