#include "capture/host/cgroups.h"

#include "base/text.h"

#include <fts.h>
#include <mntent.h>
#include <stdlib.h>
#include <sys/stat.h>

/* A first-version hierarchy that has the controller takes it away from the unified one. */
char *cgroups_find_root(void)
{
	FILE *mounts = setmntent("/proc/self/mounts", "re");
	char *root = NULL;

	for (const struct mntent *mount; mounts && (mount = getmntent(mounts));) {
		bool has_controller =
			text_equals(mount->mnt_type, "cgroup") && hasmntopt(mount, "perf_event");

		if (has_controller || (!root && text_equals(mount->mnt_type, "cgroup2"))) {
			free(root);
			root = copy_string(mount->mnt_dir);
		}
	}
	if (mounts)
		endmntent(mounts);
	return root;
}

/* A cgroup's id is its folder's inode. */
void cgroups_for_each(cgroup_taker *take, void *context)
{
	char *root = cgroups_find_root();
	FTS *tree = root ? fts_open((char *[]){ root, NULL }, FTS_PHYSICAL | FTS_NOCHDIR | FTS_XDEV,
				    NULL)
			 : NULL;

	for (const FTSENT *entry; tree && (entry = fts_read(tree));)
		if (entry->fts_info == FTS_D)
			take(context, entry->fts_statp->st_ino,
			     entry->fts_level ? entry->fts_path + strlen(root) : "/");
	if (tree)
		fts_close(tree);
	free(root);
}
