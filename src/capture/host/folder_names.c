#include "capture/host/folder_names.h"

#include <dirent.h>
#include <fnmatch.h>
#include <string.h>

static int by_name(const void *left, const void *right)
{
	return strcmp(*(const char *const *)left, *(const char *const *)right);
}

bool folder_names(struct arena *arena, const char *folder, const char *pattern,
		  struct name_list *names)
{
	DIR *stream = opendir(folder);

	if (!stream)
		return false;
	for (const struct dirent *entry; (entry = readdir(stream));)
		if (*entry->d_name != '.' && fnmatch(pattern, entry->d_name, FNM_CASEFOLD) == 0)
			array_push(names, arena_copy_string(arena, entry->d_name));
	closedir(stream);
	array_sort(names, by_name);
	return true;
}

const char *sysfs_root(void)
{
	const char *chosen = getenv("SYSFS_PATH");

	return chosen ? chosen : "/sys";
}
