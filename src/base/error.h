/* An error is a message for the user: the thing, the cause and, on further lines indented by two
 * spaces, the way out. Functions that can fail return false or NULL and fill in the caller's. */
#pragma once

#include "base/memory.h"

#include <stdbool.h>

struct error {
	char message[1024];
};

void error_set(struct error *error, const char *format, ...) PRINTF_LIKE(2, 3);

/* `return fail(error, ...)` sets the message and returns false. */
#define fail(error, ...) (error_set((error), __VA_ARGS__), false)

/* Where a module sends what the user should know but that stops nothing. */
struct notices {
	void (*show)(void *context, const char *message);
	void *context;
};

/* Does nothing when `notices` is NULL. */
void notify(const struct notices *notices, const char *format, ...) PRINTF_LIKE(2, 3);
