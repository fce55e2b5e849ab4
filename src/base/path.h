/* Paths in which other users may have put links. A link is trusted if it belongs to root or to this
 * user, or leads to something that its owner owns. On failure these leave the cause in errno, which
 * is EXDEV for a link that is not trusted. */
#pragma once

#include <stdbool.h>
#include <sys/stat.h>

bool path_link_is_own(const struct stat *link);

/* Whether a folder is in /proc, where links are the kernel's and need not name their targets. */
bool path_folder_is_in_proc(int folder);

/* An O_PATH descriptor of what `path` leads to, through trusted links, or -1. */
int path_follow(int folder, const char *path);

/* Opens a regular file that a profiled process has put there for plumb, or returns -1. It will not
 * be led to a file that only plumb's user can read. */
int path_open_offered(int folder, const char *path);
