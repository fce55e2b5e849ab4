/* Which build a file is that a running process has mapped. */
#pragma once

#include "base/interner.h"
#include "base/mapped_file.h"
#include "binary/elf/elf_file.h"

struct identity {
	struct build_id build_id;
	uint64_t content_hash; /* only without a build id. Neither is set unless it is ELF. */
};

/* So that each version of a file is read once. All zeroes knows of none. */
struct identities {
	struct interner versions;
	ARRAY(struct identity) by_version;
};

/* Gives a mapping that lacks a build id its file's, or else its content hash. `mapped_at` is on
 * CLOCK_REALTIME, or 0 if the file is still mapped. */
void identities_fill_in(struct identities *known, struct mapped_file *mapping, uint64_t mapped_at);

/* Opens the file of a mapping that has been through that, or returns NULL. */
struct elf_file *identities_open(struct identities *known, const struct mapped_file *mapping);

/* The same for a file that is not ELF, and is known by its inode. Returns a descriptor, or -1. */
int identity_open_by_inode(const struct mapped_file *mapping);

void identities_free(struct identities *known);
