#include "binary/archive/archive_unpack.h"

#include "base/file.h"

#include <errno.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

bool archive_unpack(const char *archive, const char *folder, bool replaces, struct error *error)
{
	/* tar would take a name with a colon for one on another host. */
	char *path = realpath(archive, NULL);
	const char *words[] = { "tar", replaces ? "-xof" : "-xokf", path, "-C", folder, NULL };
	int status = 0;
	pid_t tar = -1;

	if (!path)
		return fail(error, "cannot open %s: %s", archive, strerror(errno));

	int cause = file_make_folders(folder)
			    ? posix_spawnp(&tar, "tar", NULL, NULL, (char **)words, environ)
			    : errno;

	free(path);
	if (cause)
		return fail(error, "cannot run tar in %s: %s", folder, strerror(cause));
	return (waitpid(tar, &status, 0) == tar && status == 0) ||
	       fail(error, "tar could not unpack %s", archive);
}
