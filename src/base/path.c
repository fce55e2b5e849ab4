#include "base/path.h"

#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/magic.h>
#include <sys/vfs.h>
#include <unistd.h>

enum { MOST_LINKS = 40 }; /* as the kernel's */

bool path_link_is_own(const struct stat *link)
{
	return !link->st_uid || link->st_uid == geteuid();
}

bool path_folder_is_in_proc(int folder)
{
	struct statfs system;

	return fstatfs(folder, &system) == 0 && system.f_type == PROC_SUPER_MAGIC;
}

static int refuse(int fd, int cause)
{
	file_close(fd);
	errno = cause;
	return -1;
}

static int follow(int folder, const char *path, unsigned *links);

static int take_step(int folder, const char *name, unsigned *links)
{
	int fd = openat(folder, name, O_PATH | O_NOFOLLOW | O_CLOEXEC);
	char target[PATH_MAX] = "";
	struct stat link, found;

	if (fd < 0 || fstat(fd, &link) != 0 || !S_ISLNK(link.st_mode))
		return fd;
	if (++*links > MOST_LINKS || readlinkat(fd, "", target, sizeof target - 1) < 0)
		return refuse(fd, ELOOP);
	close(fd);
	if (path_folder_is_in_proc(folder))
		return openat(folder, name, O_PATH | O_CLOEXEC);
	fd = follow(folder, target, links);
	if (fd < 0 || path_link_is_own(&link) ||
	    (fstat(fd, &found) == 0 && found.st_uid == link.st_uid))
		return fd;
	return refuse(fd, EXDEV);
}

static int follow(int folder, const char *path, unsigned *links)
{
	char *steps = copy_string(path), *rest = steps;
	int at = openat(folder, *path == '/' ? "/" : ".", O_PATH | O_CLOEXEC);

	for (const char *name; at >= 0 && (name = strsep(&rest, "/"));) {
		int next = take_step(at, *name ? name : ".", links);

		file_close(at);
		at = next;
	}
	free(steps);
	return at;
}

int path_follow(int folder, const char *path)
{
	unsigned links = 0;

	return follow(folder, path, &links);
}

int path_open_offered(int folder, const char *path)
{
	int checked = path_follow(folder, path);
	int fd = checked < 0 ? -1 : file_open_regular_at(folder, path);
	struct stat wanted, opened;
	/* A hard link has no owner of its own. */
	bool is_trusted = fd >= 0 && fstat(checked, &wanted) == 0 && fstat(fd, &opened) == 0 &&
			  wanted.st_dev == opened.st_dev && wanted.st_ino == opened.st_ino &&
			  (opened.st_nlink <= 1 || (opened.st_mode & S_IROTH));

	file_close(checked);
	return fd < 0 || is_trusted ? fd : refuse(fd, EXDEV);
}
