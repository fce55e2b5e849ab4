#include "plugins/python/libpython.h"

#include "base/embed.h"
#include "base/text.h"

#include <stdlib.h>

#include <dlfcn.h>

#if PLUMB_WITH_PYTHON
EMBED(driver_source, PYTHON_FOLDER "/driver.py");
EMBED(context_source, PYTHON_FOLDER "/perf_trace_context.py");
EMBED(core_source, PYTHON_FOLDER "/Core.py");
EMBED(util_source, PYTHON_FOLDER "/Util.py");
EMBED(event_class_source, PYTHON_FOLDER "/EventClass.py");

/* Extension modules find Python's functions among the global ones. */
static void *open_library(struct error *error)
{
	const char *chosen = getenv("PLUMB_LIBPYTHON");
	char *program = realpath("/usr/bin/python3", NULL);
	char *name = chosen ? copy_string(chosen)
			    : format_string("lib%s.so.1.0",
					    program ? text_base_name(program) : "python3");
	void *library = dlopen(name, RTLD_NOW | RTLD_GLOBAL);

	if (!library)
		error_set(error,
			  "cannot run Python: %s\n"
			  "  Install Debian's lib%s, or name a libpython in $PLUMB_LIBPYTHON.",
			  dlerror(), program ? text_base_name(program) : "python3-dev");
	free(name);
	free(program);
	return library;
}

static bool find(void *library, const char *name, void *pointer, struct error *error)
{
	void *address = dlsym(library, name);

	memcpy(pointer, &address, sizeof address);
	return address || fail(error, "cannot run Python: its library has no %s", name);
}

bool python_start(struct python *python, struct error *error)
{
	enum { WHOLE_FILE = 257 };
	void *library = open_library(error);
	void (*initialize)(int installs_signal_handlers);
	struct python_object *(*compile)(const char *source, const char *path, int start);
	struct python_object *(*run_as_module)(const char *name, struct python_object *code);
	struct python_object *(*get)(struct python_object *, const char *name);

	if (!library || !find(library, "Py_InitializeEx", &initialize, error) ||
	    !find(library, "Py_CompileString", &compile, error) ||
	    !find(library, "PyImport_ExecCodeModule", &run_as_module, error) ||
	    !find(library, "PyObject_GetAttrString", &get, error) ||
	    !find(library, "_PyObject_CallMethod_SizeT", &python->call_method, error) ||
	    !find(library, "Py_DecRef", &python->release, error) ||
	    !find(library, "PyLong_AsLong", &python->to_long, error) ||
	    !find(library, "PyErr_Print", &python->print_error, error) ||
	    !find(library, "Py_FinalizeEx", &python->finalize, error))
		return false;
	initialize(true);

	struct python_object *code = compile(driver_source_start, "<plumb>", WHOLE_FILE);
	struct python_object *module = code ? run_as_module("plumb_driver", code) : NULL;

	python->driver = module ? get(module, "driver") : NULL;
	if (!python->driver)
		python->print_error();
	return (python->driver &&
		PYTHON_CALL(python, "add_module", "ss", "perf_trace_context",
			    context_source_start) &&
		PYTHON_CALL(python, "add_module", "ss", "Core", core_source_start) &&
		PYTHON_CALL(python, "add_module", "ss", "Util", util_source_start) &&
		PYTHON_CALL(python, "add_module", "ss", "EventClass", event_class_source_start)) ||
	       fail(error, "cannot run Python: it must be 3.9 or later");
}
#else
bool python_start(struct python *python, struct error *error)
{
	(void)python;
	return fail(error,
		    "this plumb was built without Python; -DPLUMB_WITH_PYTHON=ON enables it");
}
#endif

long python_result(const struct python *python, struct python_object *result)
{
	long number = result ? python->to_long(result) : 0;

	if (result)
		python->release(result);
	else
		python->print_error();
	return number;
}

bool python_end(struct python *python)
{
	return python->finalize() == 0;
}
