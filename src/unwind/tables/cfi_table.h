/* Finds the unwind information for an address in one .eh_frame or .debug_frame. */
#pragma once

#include "base/range_index.h"
#include "unwind/tables/cfi_entry.h"

/* All zeroes is a table with nothing in it. */
struct cfi_table {
	struct cfi_section frames;
	struct cursor sorted; /* .eh_frame_hdr's pairs of function and FDE, if it has usable ones */
	uint64_t header_address;
	struct range_index index; /* built instead, when it has not */
};

/* `header` is .eh_frame_hdr, or NULL. The sections' bytes must outlast the table. */
void cfi_table_init(struct cfi_table *table, const struct cfi_section *frames,
		    const struct cfi_section *header);

/* Where .eh_frame_hdr says that .eh_frame is, or 0. */
uint64_t cfi_header_frames_address(const struct cfi_section *header);

bool cfi_table_find(const struct cfi_table *table, uint64_t address, struct fde *fde);

/* Where the first function after `address` starts, or UINT64_MAX. */
uint64_t cfi_table_next_start(const struct cfi_table *table, uint64_t address);

void cfi_table_free(struct cfi_table *table);
