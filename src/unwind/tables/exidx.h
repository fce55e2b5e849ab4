/* 32-bit ARM's tables for exceptions, .ARM.exidx and .ARM.extab. They describe a function's frame
 * only while it calls another. */
#pragma once

#include "unwind/arch/rule.h"
#include "unwind/tables/cfi_entry.h"

/* All zeroes is a table with nothing in it. The sections' bytes must outlast it. */
struct exidx_table {
	struct cfi_section index;
	struct cfi_section extra; /* holds .ARM.extab */
};

/* Fails if the table says nothing of `address`, or that it cannot be unwound. */
bool exidx_find(const struct exidx_table *table, uint64_t address, struct frame_row *row);

/* Where the first entry after `address` starts, or UINT64_MAX. Linkers merge equal neighbours, so
 * not every function has one. */
uint64_t exidx_next_start(const struct exidx_table *table, uint64_t address);
