#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

int file_open_regular_at(int folder, const char *path)
{
	struct stat status;

	if (fstatat(folder, path, &status, 0) != 0)
		return -1;
	if (!S_ISREG(status.st_mode)) {
		errno = S_ISDIR(status.st_mode) ? EISDIR : EINVAL;
		return -1;
	}
	return openat(folder, path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
}

int file_open_regular(const char *path)
{
	return file_open_regular_at(AT_FDCWD, path);
}

const char *file_open_failure(void)
{
	return errno == EINVAL ? "it is not a regular file" : strerror(errno);
}

bool file_read_rest(int fd, struct buffer *contents)
{
	struct stat status;

	if (fstat(fd, &status) == 0 && status.st_size > 0) {
		if ((uint64_t)status.st_size > PTRDIFF_MAX) {
			errno = EFBIG;
			return false;
		}
		array_reserve(contents, contents->count + (size_t)status.st_size + 2);
	}
	for (;;) {
		if (contents->capacity - contents->count < 2)
			array_reserve(contents, contents->count + 4096);

		ssize_t size = read(fd, contents->items + contents->count,
				    contents->capacity - contents->count - 1);

		if (size > 0) {
			contents->count += (size_t)size;
		} else if (size == 0 || errno != EINTR) {
			contents->items[contents->count] = '\0';
			return size == 0;
		}
	}
}

bool file_read(const char *path, struct buffer *contents)
{
	int fd = file_open_regular(path);
	bool done = fd >= 0 && file_read_rest(fd, contents);

	file_close(fd);
	return done;
}

char *file_read_text(struct arena *arena, const char *folder, const char *name)
{
	struct buffer text = { 0 };
	char *kept = file_read(arena_format(arena, "%s/%s", folder, name), &text)
			     ? arena_copy_text(arena, (char *)text.items, text.count)
			     : arena_copy_string(arena, "");

	array_free(&text);
	return kept;
}

long file_read_number(const char *path, long fallback)
{
	struct buffer text = { 0 };
	long number = file_read(path, &text) ? strtol((char *)text.items, NULL, 10) : fallback;

	array_free(&text);
	return number;
}

bool file_write_all(int fd, const void *bytes, size_t size)
{
	for (size_t done = 0; done < size;) {
		ssize_t written = write(fd, (const char *)bytes + done, size - done);

		if (written >= 0)
			done += (size_t)written;
		else if (errno != EINTR)
			return false;
	}
	return true;
}

bool file_make_folders(const char *path)
{
	char *folder = format_string("%s/", path);
	bool made = true;

	for (char *slash = folder; made && (slash = strchr(slash + 1, '/'));) {
		*slash = '\0';
		made = mkdir(folder, 0755) == 0 || errno == EEXIST;
		*slash = '/';
	}
	free(folder);
	return made;
}

void file_close(int fd)
{
	int cause = errno;

	if (fd >= 0)
		close(fd);
	errno = cause;
}

static void *close_last_reference(void *fd)
{
	close((int)(intptr_t)fd);
	return NULL;
}

void file_remove_in_background(int folder, const char *path)
{
	intptr_t fd = openat(folder, path, O_PATH | O_NOFOLLOW | O_CLOEXEC);
	sigset_t all, before;
	pthread_t thread;

	unlinkat(folder, path, 0);
	if (fd < 0)
		return;
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &before);
	/* NOLINTNEXTLINE(performance-no-int-to-ptr): it is only handed over */
	if (pthread_create(&thread, NULL, close_last_reference, (void *)fd) == 0)
		pthread_detach(thread);
	else
		close((int)fd);
	pthread_sigmask(SIG_SETMASK, &before, NULL);
}

bool file_descriptors_are_scarce(int fd)
{
	enum { RESERVE = 32 };
	struct rlimit limit;

	return getrlimit(RLIMIT_NOFILE, &limit) == 0 && (rlim_t)fd + RESERVE >= limit.rlim_cur;
}

void file_raise_open_limit(void)
{
	rlim_t most = (rlim_t)file_read_number("/proc/sys/fs/nr_open", 0);
	struct rlimit limit = { most, most };

	/* Only root can raise the hard limit. */
	if ((!most || setrlimit(RLIMIT_NOFILE, &limit) != 0) &&
	    getrlimit(RLIMIT_NOFILE, &limit) == 0) {
		limit.rlim_cur = limit.rlim_max;
		setrlimit(RLIMIT_NOFILE, &limit);
	}
}

bool file_is_same(const char *a, const char *b)
{
	struct stat first, second;

	return stat(a, &first) == 0 && stat(b, &second) == 0 && first.st_dev == second.st_dev &&
	       first.st_ino == second.st_ino;
}
