/* The entries of .eh_frame and .debug_frame: an FDE for each function, and the CIEs they share. */
#pragma once

#include "unwind/arch/arch.h"

struct cfi_section {
	struct cursor bytes;
	uint64_t address; /* where it is loaded; pointers in it may be relative to themselves */
	bool is_debug_frame;
	uint8_t word_size;
};

struct cie {
	uint64_t code_alignment;
	int64_t data_alignment;
	uint64_t return_register;
	uint8_t pointer_encoding;
	bool has_augmentation_data;
	bool is_signal_frame;
	struct cursor instructions;
};

struct fde {
	struct cie cie;
	uint64_t start, end;
	uint64_t row_start, row_end; /* the part that has the row which was last found in it */
	uint64_t ever_saved; /* a bit for each register that a row up to that one has in memory */
	struct cursor instructions;
};

/* Reads a DW_EH_PE_* pointer through a cursor that lies within the section. */
uint64_t cfi_read_pointer(const struct cfi_section *section, struct cursor *cursor,
			  uint8_t encoding);

/* The offset of the entry after the one at `offset`, or 0 if there is none. */
uint64_t cfi_next_entry(const struct cfi_section *section, uint64_t offset);

/* Fails if the entry at `offset` is not a sound FDE. */
bool cfi_read_fde(const struct cfi_section *section, uint64_t offset, struct fde *fde);
