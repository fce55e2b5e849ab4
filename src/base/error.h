/* An error is a message for the user: the thing, the cause and, on further lines indented by two
 * spaces, the way out. Functions that can fail return false or NULL and fill in the caller's. */
#pragma once

#include "base/memory.h"

#include <stdbool.h>

struct error {
	char message[1024];
	bool blames_machine; /* what was asked for was understood, but is not to be had here */
};

void error_set(struct error *error, const char *format, ...) PRINTF_LIKE(2, 3);

/* `return fail(error, ...)` sets the message and returns false. fail_here also blames the
 * machine. */
#define fail(error, ...) (error_set((error), __VA_ARGS__), false)

#define fail_here(error, ...)                                                                      \
	(error_set((error), __VA_ARGS__), (error)->blames_machine = true, false)

/* Where a module sends what the user should know but that stops nothing. */
struct notices {
	void (*show)(void *context, const char *message);
	void *context;
};

/* Does nothing when `notices` is NULL. */
void notify(const struct notices *notices, const char *format, ...) PRINTF_LIKE(2, 3);
