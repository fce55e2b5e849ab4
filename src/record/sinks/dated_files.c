#include "record/sinks/dated_files.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"

#include <fcntl.h>
#include <sys/stat.h>

enum { HUNDREDTHS = 100 };

static char *path_at(const char *stem, uint64_t hundredths)
{
	time_t seconds = (time_t)(hundredths / HUNDREDTHS);
	char date[32];
	struct tm local;

	strftime(date, sizeof date, "%Y%m%d%H%M%S", localtime_r(&seconds, &local));
	return format_string("%s.%s%02u", stem, date, (unsigned)(hundredths % HUNDREDTHS));
}

const char *dated_files_add(struct dated_files *files)
{
	uint64_t now = clock_ns(CLOCK_REALTIME) / (NS_PER_SECOND / HUNDREDTHS);
	struct stat status;
	char *path = NULL;

	do {
		free(path);
		files->latest_time = now > files->latest_time ? now : files->latest_time + 1;
		path = path_at(files->stem, files->latest_time);
	} while (lstat(path, &status) == 0);
	array_push(&files->paths, path);
	return path;
}

void dated_files_remove_oldest(struct dated_files *files)
{
	char **paths = files->paths.items;

	if (files->paths.count <= (files->most ? files->most : 1))
		return;
	if (files->most)
		file_remove_in_background(AT_FDCWD, *paths);
	free(*paths);
	memmove(paths, paths + 1, --files->paths.count * sizeof *paths);
}

void dated_files_free(struct dated_files *files)
{
	array_for_each (path, &files->paths)
		free(*path);
	array_free(&files->paths);
}
