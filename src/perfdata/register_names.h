/* perf's names for the registers that a sample can hold. */
#pragma once

#include <stdint.h>

/* `arch` is as uname gives it, and `number` a bit of the mask. It may be "unknown". */
const char *register_name(const char *arch, unsigned number);

/* Those that any event can sample on that architecture. */
uint64_t registers_of(const char *arch);
