/* The kernel that plumb itself runs on. */
#pragma once

#include "base/build_id.h"

/* As LINUX_VERSION_CODE, or 0. Distributions give uname numbers of their own. */
uint32_t running_kernel_version(void);

struct build_id running_kernel_build_id(void);
struct build_id running_module_build_id(const char *module);

/* The value of a sysctl such as "perf_event_paranoid", or `fallback`. */
long kernel_setting(const char *name, long fallback);

struct kernel_symbol {
	uint64_t start, end; /* 0 if they are hidden */
	char module[64]; /* in brackets, or empty */
};

/* It ends where the next one starts. Fails if there is none of that name. */
bool running_kernel_find_symbol(const char *name, struct kernel_symbol *found);

/* For one of the first symbols in /proc/kallsyms, such as _text. 0 if it is hidden or not there. */
uint64_t running_kernel_address_of(const char *symbol);
