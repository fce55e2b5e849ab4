#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

/* Reads another process's memory as it is now. Fails unless it gets all of it. */
bool process_memory_read(pid_t pid, uint64_t address, void *bytes, size_t size);
