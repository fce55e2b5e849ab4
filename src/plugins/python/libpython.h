/* The system's Python, loaded when a script needs it, with driver.py running in it. */
#pragma once

#include "base/error.h"

#include <sys/types.h>

struct python_object;

struct python {
	struct python_object *driver;

	/* As Python's stable interface has them. A size is an ssize_t. */
	struct python_object *(*call_method)(struct python_object *, const char *name,
					     const char *format, ...);
	void (*release)(struct python_object *);
	long (*to_long)(struct python_object *);
	void (*print_error)(void);
	int (*finalize)(void);
};

/* It can be started once in a process. */
bool python_start(struct python *python, struct error *error);

/* Gives what a call has returned, as a number, and lets go of that. A failed call gives 0. */
long python_result(const struct python *python, struct python_object *result);

/* Calls a method of the driver, with arguments as for Py_BuildValue. */
#define PYTHON_CALL(python, ...)                                                                   \
	python_result(python, (python)->call_method((python)->driver, __VA_ARGS__))

/* Fails if the script's output could not be written. */
bool python_end(struct python *python);
