#include "base/draft.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/path.h"
#include "base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <unistd.h>

enum { MOST_LINKS = 40 };

/* Moves the draft to where `path` leads from its folder. */
static bool go_to(struct draft *draft, const char *path)
{
	const char *name = text_base_name(path);
	char *folders = format_string("%.*s", (int)(name - path), path);
	int folder = path_follow(draft->folder < 0 ? AT_FDCWD : draft->folder, folders);

	free(folders);
	file_close(draft->folder);
	free(draft->name);
	draft->folder = folder;
	draft->name = copy_string(*name ? name : ".");
	return folder >= 0;
}

/* `status` gets what is there, or a mode of 0. */
static bool find_place(struct draft *draft, struct stat *status)
{
	char target[PATH_MAX];
	const char *path = draft->settings.path;

	for (unsigned links = 0; links <= MOST_LINKS; links++, path = target) {
		if (!go_to(draft, path))
			return false;
		if (fstatat(draft->folder, draft->name, status, AT_SYMLINK_NOFOLLOW) != 0) {
			*status = (struct stat){ 0 };
			return errno == ENOENT;
		}
		if (!S_ISLNK(status->st_mode) || !path_link_is_own(status) ||
		    path_folder_is_in_proc(draft->folder))
			return true;

		ssize_t length = readlinkat(draft->folder, draft->name, target, sizeof target - 1);

		if (length < 0)
			return false;
		target[length] = '\0';
	}
	errno = ELOOP;
	return false;
}

static mode_t new_mode(const struct draft *draft)
{
	return draft->settings.is_private ? 0600 : 0666;
}

static bool open_in_place(struct draft *draft)
{
	int flags = O_WRONLY | O_CREAT | O_CLOEXEC | O_NOCTTY |
		    (draft->settings.appends ? O_APPEND : O_TRUNC) |
		    (path_folder_is_in_proc(draft->folder) ? 0 : O_NOFOLLOW);

	draft->fd = openat(draft->folder, draft->name, flags, new_mode(draft));
	if (draft->fd < 0 && errno == ELOOP)
		errno = EXDEV;
	return draft->fd >= 0;
}

/* A file that is mounted, as in a container, cannot be replaced. One that is read-only must not. */
static bool can_replace(const struct draft *draft, const struct stat *old)
{
	struct statx more = { 0 };

	if (draft->settings.appends || path_folder_is_in_proc(draft->folder))
		return false;
	if (!S_ISREG(old->st_mode))
		return !old->st_mode || S_ISLNK(old->st_mode) || draft->settings.replaces_folder;
	statx(draft->folder, draft->name, 0, 0, &more);
	return !(more.stx_attributes & STATX_ATTR_MOUNT_ROOT) &&
	       faccessat(draft->folder, ".", W_OK, AT_EACCESS) == 0 &&
	       (draft->settings.keeps_old ||
		faccessat(draft->folder, draft->name, W_OK, AT_EACCESS) == 0);
}

static bool open_beside(struct draft *draft, const struct stat *old)
{
	char *name = format_string("%.200s.%" PRIx64, draft->name, clock_ns(CLOCK_REALTIME));

	draft->fd = openat(draft->folder, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC,
			   new_mode(draft));
	if (draft->fd < 0) {
		free(name);
		return false;
	}
	draft->draft_name = name;
	if (draft->settings.is_private)
		fchmod(draft->fd, 0600); /* the umask may have taken bits */
	else if (S_ISREG(old->st_mode) && old->st_uid == geteuid())
		fchmod(draft->fd, old->st_mode & 0777);
	return true;
}

static bool would_lose_old(const struct draft *draft, const struct stat *old)
{
	return draft->settings.keeps_old &&
	       (S_ISREG(old->st_mode) ? old->st_size : draft->settings.replaces_folder);
}

bool draft_open(struct draft *draft, struct draft_settings settings, struct error *error)
{
	struct stat old;

	*draft = (struct draft){ .fd = -1, .folder = -1, .settings = settings };
	if (find_place(draft, &old)) {
		bool replaces = can_replace(draft, &old);

		if (!replaces && would_lose_old(draft, &old))
			return fail(error,
				    "cannot rename %s to %s.old\n  Name another file with -o.",
				    settings.path, settings.path);
		if (replaces ? open_beside(draft, &old) : open_in_place(draft))
			return true;
	}
	return fail(error, "cannot create %s: %s", settings.path,
		    errno == EXDEV ? "it leads through another user's link" : strerror(errno));
}

/* To rename over a file would free it at once, and have ext4 write out the one that takes its name.
 * So the oldest is first moved aside, from where it comes back after a failure. */
static bool rename_to_old(const struct draft *draft)
{
	char *old_name = format_string("%s.old", draft->name);
	char *aside = format_string("%s.old", draft->draft_name);
	struct stat oldest;
	bool is_aside = fstatat(draft->folder, old_name, &oldest, AT_SYMLINK_NOFOLLOW) == 0 &&
			S_ISREG(oldest.st_mode) &&
			renameat(draft->folder, old_name, draft->folder, aside) == 0;
	int cause = renameat(draft->folder, draft->name, draft->folder, old_name) == 0 ? 0 : errno;

	if (is_aside && cause)
		renameat(draft->folder, aside, draft->folder, old_name);
	else if (is_aside)
		file_remove_in_background(draft->folder, aside);
	free(old_name);
	free(aside);
	errno = cause;
	return !cause;
}

static bool keep_old(const struct draft *draft, struct error *error)
{
	const char *path = draft->settings.path;
	struct stat old;

	return fstatat(draft->folder, draft->name, &old, AT_SYMLINK_NOFOLLOW) != 0 ||
	       !would_lose_old(draft, &old) || rename_to_old(draft) ||
	       fail(error, "cannot rename %s to %s.old: %s", path, path, strerror(errno));
}

bool draft_publish(struct draft *draft, struct error *error)
{
	if (!draft->draft_name)
		return true;
	/* A network file system tells of a full disk only when a descriptor is closed. */
	if (close(dup(draft->fd)) != 0 && errno != EBADF)
		return fail(error, "cannot write %s: %s", draft->settings.path, strerror(errno));
	if (!keep_old(draft, error))
		return false;
	if (renameat(draft->folder, draft->draft_name, draft->folder, draft->name) != 0)
		return fail(error, "cannot create %s: %s", draft->settings.path, strerror(errno));
	free(draft->draft_name);
	draft->draft_name = NULL;
	return true;
}

void draft_close(struct draft *draft)
{
	if (!draft->name)
		return;
	if (draft->draft_name)
		unlinkat(draft->folder, draft->draft_name, 0);
	file_close(draft->fd);
	file_close(draft->folder);
	free(draft->name);
	free(draft->draft_name);
	*draft = (struct draft){ 0 };
}
