/* Files and folders. On failure these leave the cause in errno. */
#pragma once

#include "base/arena.h"
#include "base/buffer.h"

#include <stdbool.h>

/* Opens `path` for reading if it is a regular file, and else returns -1. Paths come from
 * recordings, so it never opens a device or waits on a FIFO. */
int file_open_regular(const char *path);
int file_open_regular_at(int folder, const char *path);
/* Why one of those has just failed. */
const char *file_open_failure(void);

/* Appends the rest of the file to `contents`, followed by a NUL that `count` leaves out. */
bool file_read_rest(int fd, struct buffer *contents);
/* The same for a whole regular file. */
bool file_read(const char *path, struct buffer *contents);
/* The text of a file in that folder. It is empty if that cannot be read. */
char *file_read_text(struct arena *arena, const char *folder, const char *name);
/* The number that a file in /proc or /sys holds, or `fallback`. */
long file_read_number(const char *path, long fallback);

bool file_write_all(int fd, const void *bytes, size_t size);

/* Creates `path` and its missing parents. */
bool file_make_folders(const char *path);

/* Does nothing for -1. */
void file_close(int fd);

/* As unlinkat, but another thread frees the file's pages. For a large file that takes up to a
 * second, in which a recorder would lose samples. */
void file_remove_in_background(int folder, const char *path);

/* Whether few descriptors are left above one that has just been opened. */
bool file_descriptors_are_scarce(int fd);

/* Lets the process open as many files as it may: plumb holds one for each event on each CPU. */
void file_raise_open_limit(void);

/* Whether both paths lead to one file. */
bool file_is_same(const char *a, const char *b);
