/* The kernel's catalogue of tracepoints. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"
#include "base/probe_site.h"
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
/* Whether it is a kprobe or a uprobe. */
bool tracefs_is_probe(const char *root, const char *tracepoint);

/* The file that defines one kind of probe. The caller frees it. */
char *tracefs_probes_path(const char *root, bool in_kernel);
/* For when that has just failed to open. It returns false. */
bool tracefs_explain_no_probes(const char *path, bool in_kernel, struct error *error);

/* A line of that file, without its end. The caller frees it. */
char *tracefs_probe_definition(const char *tracepoint, const struct probe_site *site);
/* Writes it. A second site of one tracepoint must have arguments of the same names and types. */
bool tracefs_define_probe(int fd, const char *tracepoint, const struct probe_site *site,
			  struct error *error);
