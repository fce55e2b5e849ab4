#include "perfdata/write/recording_folder.h"

#include "base/file.h"
#include "perfdata/format.h"

#include <fcntl.h>
#include <unistd.h>

#define FOLDER_FLAGS (O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC)

bool recording_folder_is_at(const char *path)
{
	int folder = open(path, FOLDER_FLAGS);
	bool is_one = folder >= 0 && faccessat(folder, KCORE_FOLDER, F_OK, 0) == 0;

	file_close(folder);
	return is_one;
}

void recording_folder_remove(const char *path)
{
	int folder = open(path, FOLDER_FLAGS);
	int inner = folder < 0 ? -1 : openat(folder, KCORE_FOLDER, FOLDER_FLAGS);

	if (inner >= 0) {
		unlinkat(inner, "kcore", 0);
		unlinkat(inner, "kallsyms", 0);
		unlinkat(inner, "modules", 0);
		unlinkat(folder, KCORE_FOLDER, AT_REMOVEDIR);
		file_remove_in_background(folder, "data");
		rmdir(path);
	}
	file_close(inner);
	file_close(folder);
}
