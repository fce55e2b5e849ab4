#include "perfdata/sample_words.h"

#include "perfdata/register_names.h"

#include <inttypes.h>

static unsigned take_bits(uint64_t *word, unsigned width)
{
	unsigned bits = (unsigned)*word & ((1U << width) - 1);

	*word >>= width;
	return bits;
}

/* Returns whether any of the bits has a name. */
static bool add_names(struct buffer *out, unsigned bits, const char *const *names, size_t count,
		      const char *between)
{
	size_t start = out->count;

	for (size_t bit = 0; bit < count; bit++)
		if ((bits >> bit & 1) && names[bit])
			buffer_format(out, "%s%s", out->count > start ? between : "", names[bit]);
	return out->count > start;
}

#define ADD_NAMES(bits, between, ...)                                                              \
	add_names(out, bits, (const char *const[]){ __VA_ARGS__ },                                 \
		  sizeof(const char *[]){ __VA_ARGS__ } / sizeof(const char *), between)

/* In the bits of a cache's level and of the TLB alike. */
static const char *outcome_of(unsigned bits)
{
	return bits & PERF_MEM_LVL_HIT ? " hit" : bits & PERF_MEM_LVL_MISS ? " miss" : "";
}

static void add_level(struct buffer *out, unsigned bits, unsigned number, bool is_remote,
		      unsigned hops)
{
	static const char *const levels[16] = {
		NULL,  "L1",	   "L2",  "L3",	 "L4",	      "L2 MHB",	 "Memory-side Cache",
		"L0",  "Uncached", "CXL", "I/O", "Any cache", "LFB/MAB", "RAM",
		"PMEM"
	};
	static const char *const distances[8] = { "",
						  "core, same node ",
						  "node, same socket ",
						  "socket, same board ",
						  "board ",
						  "",
						  "",
						  "" };

	if (levels[number])
		buffer_format(out, "%s%s%s%s", is_remote ? "Remote " : "", distances[hops],
			      levels[number], *outcome_of(bits) ? outcome_of(bits) : " N/A");
	else if (ADD_NAMES(bits >> 3, " or ", "L1", "LFB/MAB", "L2", "L3", "Local RAM",
			   "Remote RAM (1 hop)", "Remote RAM (2 hops)", "Remote Cache (1 hop)",
			   "Remote Cache (2 hops)", "I/O", "Uncached"))
		buffer_add_text(out, outcome_of(bits));
	else
		buffer_add_text(out, "N/A");
}

void sample_words_add_data_source(struct buffer *out, uint64_t source)
{
	unsigned operation = take_bits(&source, 5), level = take_bits(&source, 14);
	unsigned snoop = take_bits(&source, 5), lock = take_bits(&source, 2);
	unsigned tlb = take_bits(&source, 7), number = take_bits(&source, 4);
	bool is_remote = take_bits(&source, 1);
	unsigned more_snoop = take_bits(&source, 2), blocks = take_bits(&source, 3);

	buffer_add_text(out, "|OP ");
	if (!ADD_NAMES(operation & -operation, "", "N/A", "LOAD", "STORE", "PFETCH", "EXEC"))
		buffer_add_text(out, "No");
	buffer_add_text(out, "|LVL ");
	add_level(out, level, number, is_remote, take_bits(&source, 3));
	buffer_add_text(out, "|SNP ");
	if (!ADD_NAMES(snoop | more_snoop << 5, " or ", "N/A", "None", "Hit", "Miss", "HitM", "Fwd",
		       "Peer"))
		buffer_add_text(out, "N/A");
	buffer_add_text(out, "|TLB ");
	if (!ADD_NAMES(tlb, " or ", "N/A", NULL, NULL, "L1", "L2", "Walker", "Fault"))
		buffer_add_text(out, "N/A");
	buffer_format(out, "%s|LCK %s|BLK ", outcome_of(tlb),
		      lock & PERF_MEM_LOCK_NA ? "N/A"
		      : lock		      ? "Yes"
					      : "No");
	if ((blocks & 1) || !ADD_NAMES(blocks >> 1, "", " Data", " Addr"))
		buffer_add_text(out, " N/A");
}

void sample_words_add_registers(struct buffer *out, struct sample_registers registers,
				const char *arch)
{
	for (unsigned number = 0; number < 64; number++)
		if (registers.mask >> number & 1)
			buffer_format(out, "%5s:0x%" PRIx64 " ", register_name(arch, number),
				      cursor_u64(&registers.values));
}

void sample_words_add_page_size(struct buffer *out, uint64_t size)
{
	const char *unit = "BKMG";

	for (; size >= 1024 && unit[1]; unit++)
		size /= 1024;
	if (size)
		buffer_format(out, "%" PRIu64 "%c", size, *unit);
	else
		buffer_add_text(out, "N/A");
}

void sample_words_add_transaction(struct buffer *out, uint64_t flags)
{
	ADD_NAMES((unsigned)flags, "", "EL ", "TX ", "SYNC ", "ASYNC ", "RETRY ", "CON ",
		  "CAP-WRITE ", "CAP-READ ");
	if (flags && !(flags & (PERF_TXN_SYNC | PERF_TXN_ASYNC)))
		buffer_add_text(out, "NEITHER ");
	if (flags >> PERF_TXN_ABORT_SHIFT)
		buffer_format(out, ":%" PRIx64, flags >> PERF_TXN_ABORT_SHIFT);
}
