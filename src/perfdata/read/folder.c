#include "perfdata/read/folder.h"

#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>

static bool add_source(struct sources *sources, int fd, struct error *error)
{
	array_push(sources, (struct source){ .end = ENDS_ANYWHERE });
	return input_open(&array_last(sources)->input, fd, error);
}

static bool add_members(int folder, struct sources *sources, struct error *error)
{
	for (char name[32] = "data";; snprintf(name, sizeof name, "data.%zu", sources->count - 1)) {
		int fd = file_open_regular_at(folder, name);

		if (fd < 0 && errno == ENOENT)
			return sources->count ||
			       fail(error, "it is a folder, and has no recording named data in it");
		if (fd < 0)
			return fail(error, "cannot open its file %s: %s", name,
				    file_open_failure());
		if (!add_source(sources, fd, error))
			return false;
	}
}

bool folder_open_sources(int fd, struct sources *sources, struct buffer *kallsyms,
			 struct error *error)
{
	struct stat status;

	if (fstat(fd, &status) != 0 || !S_ISDIR(status.st_mode))
		return add_source(sources, fd, error);

	bool opened = add_members(fd, sources, error);
	int symbols = file_open_regular_at(fd, KCORE_FOLDER "/kallsyms");

	if (symbols >= 0)
		file_read_rest(symbols, kallsyms);
	file_close(symbols);
	file_close(fd);
	return opened;
}
