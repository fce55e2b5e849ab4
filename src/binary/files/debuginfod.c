#include "binary/files/debuginfod.h"

#include "base/cache.h"
#include "base/clock.h"
#include "base/file.h"
#include "base/shared_library.h"
#include "binary/files/buildid_cache.h"
#include "binary/files/catalog_state.h"

#include <elfutils/version.h>
#include <errno.h>
#include <stdatomic.h>
#include <stdio.h>
#include <unistd.h>

enum { PATIENCE_SECONDS = 3, MISS_KEPT_SECONDS = 24 * 60 * 60, SILENCE_KEPT_SECONDS = 10 * 60 };

struct download {
	const struct binary *binary;
	enum debuginfod_file wanted;
	const struct build_id *id;
	uint64_t grew_at, tell_at;
	long size_so_far;
	bool gave_up;
};

enum answer { ANSWER_FOUND, ANSWER_MISSING, ANSWER_SILENCE, ANSWER_NOT_ASKED };

static bool has_set_timeout; /* plumb itself has */

static bool user_has_set_timeout(void)
{
	return !has_set_timeout && getenv("DEBUGINFOD_TIMEOUT");
}

#ifdef HAVE_DEBUGINFOD
#include <elfutils/debuginfod.h>

// clang-format off
#define FUNCTIONS(X) \
	X(debuginfod_begin) X(debuginfod_end) X(debuginfod_set_progressfn) \
	X(debuginfod_find_executable) X(debuginfod_find_debuginfo)
// clang-format on

SHARED_LIBRARY(FUNCTIONS, DEBUGINFOD_SONAME, "libdebuginfod1");

static _Thread_local struct download *under_way;

static bool load_library(struct error *error)
{
	return shared_library_load(&library, error);
}

/* Returns whether to give up. A user who has set the library's own timeout gets that. */
static int watch(debuginfod_client *client, long done, long total)
{
	struct download *download = under_way;
	const struct binary *binary = download->binary;
	uint64_t now = clock_ns(CLOCK_MONOTONIC);

	(void)client;
	/* Until the server has answered, the library counts its own turns. */
	if ((total > 0 || done > 1024) && done > download->size_so_far) {
		download->size_so_far = done;
		download->grew_at = now;
	}
	if (now >= download->tell_at) {
		notify(binary->catalog->settings.notices,
		       "downloading the %s of %s from debuginfod: %.1f MB so far",
		       download->wanted == DEBUGINFOD_EXECUTABLE ? "code" : "debug info",
		       binary->short_name, (double)download->size_so_far / 1e6);
		download->tell_at = now + 5 * NS_PER_SECOND;
	}
	download->gave_up = now - download->grew_at >= PATIENCE_SECONDS * NS_PER_SECOND &&
			    !user_has_set_timeout();
	return download->gave_up;
}

static enum answer ask_servers(struct download *download, char **path)
{
	debuginfod_client *client = calls.debuginfod_begin();

	if (!client)
		return ANSWER_NOT_ASKED;
	under_way = download;
	calls.debuginfod_set_progressfn(client, watch);

	int fd = (download->wanted == DEBUGINFOD_EXECUTABLE ? calls.debuginfod_find_executable
							    : calls.debuginfod_find_debuginfo)(
		client, download->id->bytes, download->id->size, path);

	calls.debuginfod_end(client);
	under_way = NULL;
	file_close(fd);
	return fd >= 0				     ? ANSWER_FOUND
	       : fd == -ENOENT && !download->gave_up ? ANSWER_MISSING
						     : ANSWER_SILENCE;
}
#else
static bool load_library(struct error *error)
{
	return fail(error,
		    "this plumb was built without debuginfod\n"
		    "  The package libdebuginfod-dev enables it, in a build that is not static.");
}

// NOLINTNEXTLINE(readability-non-const-parameter)
static enum answer ask_servers(struct download *download, char **path)
{
	(void)download;
	(void)path;
	return ANSWER_NOT_ASKED;
}
#endif

void debuginfod_limit_waiting(void)
{
	if (!_ELFUTILS_PREREQ(0, 190) || !getenv("DEBUGINFOD_URLS") || getenv("DEBUGINFOD_TIMEOUT"))
		return;
	has_set_timeout = true;
	setenv("DEBUGINFOD_TIMEOUT", (char[]){ '0' + PATIENCE_SECONDS, '\0' }, true);
	setenv("DEBUGINFOD_RETRY_LIMIT", "0", false);
}

/* /usr/local and /usr/src are where people put their own. */
static bool is_the_systems(const char *path)
{
	static const char *const folders[] = { "/bin/",	  "/sbin/",   "/lib/",	   "/lib32/",
					       "/lib64/", "/libx32/", "/libexec/", "/games/" };
	const char *rest = text_starts_with(path, "/usr/") ? path + strlen("/usr") : path;

	for (size_t i = 0; i < COUNT_OF(folders); i++)
		if (text_starts_with(rest, folders[i]))
			return path_only_descends(rest + 1);
	return false;
}

/* A download would stall a recorder, and a kernel's is gigabytes that nobody asked for. */
static bool may_ask_for(const struct binary *binary)
{
	const struct catalog_settings *settings = &binary->catalog->settings;

	return binary->kind == BINARY_FILE && !settings->live &&
	       (settings->debuginfod == DEBUGINFOD_FOR_ALL ||
		(settings->debuginfod == DEBUGINFOD_FOR_THE_SYSTEM &&
		 is_the_systems(binary->origin.path)));
}

/* An answer is kept as its time, and the path of the copy if there is one. */
static void remember(const struct buffer *key, const char *path)
{
	struct buffer answer = { 0 };

	buffer_add_u64(&answer, (uint64_t)time(NULL));
	buffer_add_padded(&answer, path ? path : "", 1);
	cache_store(key, &answer);
	array_free(&answer);
}

/* Whether an earlier answer still stands. `path` gets its copy, if it has one. */
static bool recall(const struct buffer *key, uint64_t seconds_kept, char **path)
{
	struct buffer stored = { 0 };

	cache_load(key, &stored);

	struct cursor answer = cursor_over(stored.items, stored.count, false);
	uint64_t age = (uint64_t)time(NULL) - cursor_u64(&answer);
	const char *copy = cursor_string(&answer);
	bool stands = !answer.overrun && (*copy ? access(copy, R_OK) == 0 : age < seconds_kept);

	if (stands && *copy)
		*path = copy_string(copy);
	array_free(&stored);
	return stands;
}

static void tell_of_silence(const struct binary *binary)
{
	struct catalog *catalog = binary->catalog;

	if (!atomic_exchange(&catalog->debuginfod_is_silent, true))
		notify(catalog->settings.notices,
		       "debuginfod did not answer, so names or lines may be missing\n"
		       "  It is asked again in 10 minutes, or now with DEBUGINFOD_TIMEOUT=SECONDS.");
}

char *debuginfod_fetch(const struct binary *binary, enum debuginfod_file wanted,
		       const struct build_id *id)
{
	const char *urls = getenv("DEBUGINFOD_URLS");
	struct buffer servers = { 0 }, question = { 0 };
	struct error cause;
	char *path = NULL;

	if (!urls || !*urls || !id->size || !may_ask_for(binary))
		return NULL;
	buffer_format(&servers, "debuginfod %s", urls);
	buffer_format(&question, "debuginfod %s %d %s", urls, wanted, build_id_text(id).hex);
	if (recall(&question, MISS_KEPT_SECONDS, &path) || binary->catalog->debuginfod_is_silent)
		goto done;
	if (!user_has_set_timeout() && recall(&servers, SILENCE_KEPT_SECONDS, &path)) {
		tell_of_silence(binary);
		goto done;
	}
	if (!load_library(&cause)) {
		if (!atomic_exchange(&binary->catalog->debuginfod_is_silent, true))
			notify(binary->catalog->settings.notices, "DEBUGINFOD_URLS is ignored: %s",
			       cause.message);
		goto done;
	}

	uint64_t now = clock_ns(CLOCK_MONOTONIC);
	enum answer answer = ask_servers(&(struct download){ binary, wanted, id, .grew_at = now,
							     .tell_at = now + NS_PER_SECOND },
					 &path);

	if (answer != ANSWER_NOT_ASKED)
		remember(answer == ANSWER_SILENCE ? &servers : &question, path);
	if (answer == ANSWER_SILENCE)
		tell_of_silence(binary);
done:
	array_free(&servers);
	array_free(&question);
	return path;
}
