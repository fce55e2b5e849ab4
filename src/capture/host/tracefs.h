/* The kernel's catalogue of tracepoints. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"
#include "capture/host/folder_names.h"

/* Where tracefs is. If it is nowhere, this mounts it in its usual place. NULL if it cannot be had
 * or read. */
const char *tracefs_root(struct error *error);

/* These take the root. A tracepoint is named SYSTEM:NAME. */

/* Appends the tracepoints that match two shell patterns, sorted. */
void tracefs_list(struct arena *arena, const char *root, const char *system, const char *name,
		  struct name_list *tracepoints);
/* Appends one of a tracepoint's files, such as "format". */
bool tracefs_read(const char *root, const char *tracepoint, const char *file,
		  struct buffer *contents);
bool tracefs_read_id(const char *root, const char *tracepoint, uint64_t *id, struct error *error);
/* It finds the root itself. */
bool tracefs_has(const char *tracepoint);
/* Whether it is a probe in user space, such as `perf probe -x` defines. */
bool tracefs_is_uprobe(const char *root, const char *tracepoint);
