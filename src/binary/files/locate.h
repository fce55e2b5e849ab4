/* Finds the files that hold a binary's parts. A file from another build is never used. */
#pragma once

#include "binary/binary.h"
#include "binary/elf/elf_file.h"

/* The file with that part, or NULL. It looks once. When the code is not found, the binary's
 * `problem` says why. */
struct elf_file *locate_part(struct binary *binary, enum binary_part part);

/* For when the output would gain by DWARF, and there is none here. It asks debuginfod once, and
 * returns whether that has just brought a file. */
bool locate_download_debug_file(struct binary *binary);

/* Opens the code of a mapping that a running process has just made, unless it is already open. */
void locate_in_process(struct binary *binary, const struct mapped_file *mapping);

/* The file that dwz moved shared DWARF to, given the link to it in `dwarf`. The caller closes it.
 */
struct elf_file *locate_shared_dwarf(struct binary *binary, const struct elf_file *dwarf,
				     const char *link, const struct build_id *id);

/* The .dwp package that goes with a binary that has DWARF, or NULL. The caller closes it. */
struct elf_file *locate_package(struct binary *binary);

/* `link` as seen from the folder that really holds `file`, or NULL. The caller frees it. */
char *locate_beside(const char *file, const char *link);

void locate_close_parts(struct binary *binary);

/* The perf map or jitdump that names generated code: its path as recorded, and a descriptor or -1.
 */
const char *binary_jit_path(const struct binary *binary);
int locate_open_jit_file(const struct binary *binary);
