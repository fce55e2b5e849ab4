/* Something mapped into a process or the kernel, as a recording describes it. */
#pragma once

#include "base/build_id.h"
#include "base/text.h"

/* Which file it is, when there is no build id to say so. */
struct file_node {
	uint32_t major, minor;
	uint64_t inode, generation;
};

struct mapped_file {
	int32_t pid, tid;
	uint64_t start, size, file_offset;
	struct build_id build_id;
	struct file_node node;
	uint32_t protection, flags;
	int32_t stand_in; /* if its process has ended, one that probably has the same root; or 0 */
	bool in_kernel, executable;
	const char *path;
};

/* For a file without a build id, plumb's recorder puts a hash of its contents in the place of the
 * generation, which has 32 bits. A hash has the top bit set, and this one matches no file. */
#define CONTENT_UNKNOWN (UINT64_C(1) << 63)

/* 0 if it has none. */
static inline uint64_t mapped_content_hash(const struct mapped_file *file)
{
	return file->node.generation & CONTENT_UNKNOWN ? file->node.generation : 0;
}

/* The kernel's own mapping is named this, followed by a symbol. Its file_offset is that symbol's
 * address, which tells how far the kernel was moved at boot. */
#define KERNEL_NAME "[kernel.kallsyms]"
#define VDSO_NAME "[vdso]"
/* What is mapped where the recorder cannot tell, since records were lost. */
#define UNKNOWN_CODE_NAME "[unknown]"

/* Without that symbol. */
static inline size_t path_significant_length(const char *path)
{
	return strlen(text_starts_with(path, KERNEL_NAME) ? KERNEL_NAME : path);
}
