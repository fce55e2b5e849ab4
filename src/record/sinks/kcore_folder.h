/* A recording as a folder that also has the running kernel's code, which differs from that in its
 * file. */
#pragma once

#include "base/arena.h"
#include "base/error.h"

/* All zeroes is none. */
struct kcore_folder {
	const char *path, *draft; /* the second is NULL once it has taken the first's name */
	struct arena paths;
};

/* Makes it under another name, and returns the path for the recording itself, or NULL. */
const char *kcore_folder_create(struct kcore_folder *folder, const char *path, struct error *error);

/* What had its name gets ".old" added. */
bool kcore_folder_publish(struct kcore_folder *folder, struct error *error);

/* One that was not published is removed. */
void kcore_folder_close(struct kcore_folder *folder);
