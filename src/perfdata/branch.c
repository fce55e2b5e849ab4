#include "perfdata/branch.h"

#include "base/memory.h"

struct bit_fields {
	uint64_t word;
	bool big_endian;
	unsigned used;
};

/* A big-endian compiler starts at the highest bit. */
static unsigned take_bits(struct bit_fields *fields, unsigned width)
{
	unsigned shift = fields->big_endian ? 64 - fields->used - width : fields->used;

	fields->used += width;
	return (unsigned)(fields->word >> shift) & ((1U << width) - 1);
}

struct branch branch_next(struct cursor *branches)
{
	struct branch branch = { .from = cursor_u64(branches) };

	branch.to = cursor_u64(branches);

	struct bit_fields flags = { cursor_u64(branches), branches->swapped != HOST_IS_BIG_ENDIAN,
				    0 };

	branch.mispredicted = take_bits(&flags, 1);
	branch.predicted = take_bits(&flags, 1);
	branch.in_transaction = take_bits(&flags, 1);
	branch.aborted = take_bits(&flags, 1);
	branch.cycles = (uint16_t)take_bits(&flags, 16);
	branch.type = (uint8_t)take_bits(&flags, 4);
	branch.speculation = (uint8_t)take_bits(&flags, 2);
	if (branch.type == PERF_BR_EXTEND_ABI)
		branch.type = (uint8_t)(PERF_BR_MAX + take_bits(&flags, 4));
	return branch;
}

void branch_encode(struct buffer *out, const struct branch *branch)
{
	const bool flags[] = { branch->mispredicted, branch->predicted, branch->in_transaction,
			       branch->aborted };
	uint64_t word = 0;

	for (unsigned i = 0; i < COUNT_OF(flags); i++)
		word |= (uint64_t)flags[i] << (out->swapped != HOST_IS_BIG_ENDIAN ? 63 - i : i);
	buffer_add_u64(out, branch->from);
	buffer_add_u64(out, branch->to);
	buffer_add_u64(out, word);
}

const char *branch_type_name(unsigned type)
{
	static const char *const names[] = {
		"",	      "COND",	 "UNCOND", "IND",	"CALL",	      "IND_CALL",
		"RET",	      "SYSCALL", "SYSRET", "COND_CALL", "COND_RET",   "ERET",
		"IRQ",	      "SERROR",	 "NO_TX",  "",		"FAULT_ALGN", "FAULT_DATA",
		"FAULT_INST", "ARCH_1",	 "ARCH_2", "ARCH_3",	"ARCH_4",     "ARCH_5",
	};

	return type < COUNT_OF(names) ? names[type] : "";
}
