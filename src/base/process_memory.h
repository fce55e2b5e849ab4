#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

/* Reads another process's memory as it is now. Fails unless it gets all of it. */
bool process_memory_read(pid_t pid, uint64_t address, void *bytes, size_t size);

/* Stops at the first page that cannot be read. Returns how many bytes it has. */
size_t process_memory_read_some(pid_t pid, uint64_t address, void *bytes, size_t size);

/* It takes a thread too, and one that has ended but not been waited for. */
bool process_exists(pid_t pid);
