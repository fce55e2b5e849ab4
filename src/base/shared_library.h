/* Libraries that are loaded when they are first needed, since linking them would slow every start.
 */
#pragma once

#include "base/error.h"

#include <pthread.h>

struct library_function {
	const char *name;
	void *pointer; /* to the variable that gets its address */
};

/* Declares a pointer with the name and the type of one of a library's functions. */
#define LIBRARY_POINTER(function) __typeof__(function) *function;

/* Set `file`, `package` and `functions`, and `lock` to PTHREAD_MUTEX_INITIALIZER. */
struct shared_library {
	const char *file, *package; /* Debian's */
	const struct library_function *functions; /* ends with one that has no name */

	pthread_mutex_t lock;
	bool was_tried;
	struct error failure;
};

/* Defines the struct `calls`, which has the functions that LIST(X) gives to X, and the library
 * `library` that fills it in. */
#define SHARED_LIBRARY(LIST, file, package)                                                        \
	static struct {                                                                            \
		LIST(LIBRARY_POINTER)                                                              \
	} calls;                                                                                   \
	static const struct library_function library_functions[] = { LIST(LIBRARY_FUNCTION){       \
		0 } };                                                                             \
	static struct shared_library library = { file, package, library_functions,                 \
						 .lock = PTHREAD_MUTEX_INITIALIZER }

#define LIBRARY_FUNCTION(function) { #function, &calls.function },

/* Fails if it is not there, or lacks one of the functions. Any thread may call it. */
bool shared_library_load(struct shared_library *library, struct error *error);
