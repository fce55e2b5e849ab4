#include "binary/debuginfod.h"

#include "base/file.h"

#include <pthread.h>
#include <stdio.h>

#ifdef HAVE_DEBUGINFOD
#include <dlfcn.h>
#include <elfutils/debuginfod.h>

/* The library is loaded on first use. Linked, it and the 30 that it needs would add 5 ms to every
 * run. */
static struct {
	__typeof__(debuginfod_begin) *begin;
	__typeof__(debuginfod_end) *end;
	__typeof__(debuginfod_find_executable) *find[2];
} library;

static void load_library(void)
{
	void *handle = dlopen(DEBUGINFOD_SONAME, RTLD_NOW);

	if (!handle) {
		fputs("plumb: DEBUGINFOD_URLS is ignored: install libdebuginfod1\n", stderr);
		return;
	}
	*(void **)&library.begin = dlsym(handle, "debuginfod_begin");
	*(void **)&library.end = dlsym(handle, "debuginfod_end");
	*(void **)&library.find[DEBUGINFOD_EXECUTABLE] =
		dlsym(handle, "debuginfod_find_executable");
	*(void **)&library.find[DEBUGINFOD_DEBUG_FILE] = dlsym(handle, "debuginfod_find_debuginfo");
}

static char *ask_servers(enum debuginfod_file wanted, const struct build_id *id)
{
	debuginfod_client *client = library.begin ? library.begin() : NULL;
	char *path = NULL;

	if (client) {
		file_close(library.find[wanted](client, id->bytes, id->size, &path));
		library.end(client);
	}
	return path;
}
#else
static void load_library(void)
{
	fputs("plumb: DEBUGINFOD_URLS is ignored: this plumb was built without debuginfod\n"
	      "  The package libdebuginfod-dev enables it, in a build that is not static.\n",
	      stderr);
}

static char *ask_servers(enum debuginfod_file wanted, const struct build_id *id)
{
	(void)wanted;
	(void)id;
	return NULL;
}
#endif

char *debuginfod_fetch(enum debuginfod_file wanted, const struct build_id *id)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	const char *urls = getenv("DEBUGINFOD_URLS");

	if (!urls || !*urls || !id->size)
		return NULL;
	pthread_once(&once, load_library);
	return ask_servers(wanted, id);
}
