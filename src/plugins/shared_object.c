#include "plugins/shared_object.h"

#ifdef PLUMB_STATIC
void *shared_object_open(const char *name, const char *folder, struct error *error)
{
	(void)folder;
	error_set(error, "cannot load %s: this plumb is linked statically", name);
	return NULL;
}

void *shared_object_find(void *object, const char *symbol)
{
	(void)object;
	(void)symbol;
	return NULL;
}
#else
#include "base/arena.h"

#include <dlfcn.h>
#include <string.h>
#include <unistd.h>

void *shared_object_open(const char *name, const char *folder, struct error *error)
{
	const char *const places[] = { ".", folder };
	struct arena arena = { 0 };
	const char *path = name;

	for (size_t i = 0; i < COUNT_OF(places) && places[i] && !strchr(path, '/'); i++) {
		const char *candidate = arena_format(&arena, "%s/%s", places[i], name);

		if (access(candidate, F_OK) == 0)
			path = candidate;
	}

	void *object = dlopen(path, RTLD_NOW);

	if (!object)
		error_set(error, "cannot load %s", dlerror());
	arena_free(&arena);
	return object;
}

void *shared_object_find(void *object, const char *symbol)
{
	return dlsym(object, symbol);
}
#endif
