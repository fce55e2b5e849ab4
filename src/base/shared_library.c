#include "base/shared_library.h"

#include <dlfcn.h>
#include <string.h>

static bool find_functions(const struct shared_library *library)
{
	void *handle = dlopen(library->file, RTLD_NOW), *address = handle;

	for (const struct library_function *function = library->functions;
	     address && function->name; function++) {
		address = dlsym(handle, function->name);
		memcpy(function->pointer, &address, sizeof address);
	}
	return address;
}

bool shared_library_load(struct shared_library *library, struct error *error)
{
	pthread_mutex_lock(&library->lock);
	if (!library->was_tried && !find_functions(library))
		error_set(&library->failure, "%s\n  Install the package %s.", dlerror(),
			  library->package);
	library->was_tried = true;
	pthread_mutex_unlock(&library->lock);
	*error = library->failure;
	return !*error->message;
}
