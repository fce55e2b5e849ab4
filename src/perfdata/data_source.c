#include "perfdata/data_source.h"

#include "perfdata/bit_names.h"

static unsigned take_bits(uint64_t *word, unsigned width)
{
	unsigned bits = (unsigned)*word & ((1U << width) - 1);

	*word >>= width;
	return bits;
}

struct data_source data_source_decode(uint64_t word)
{
	struct data_source source = { .operation = take_bits(&word, 5) };

	source.level = take_bits(&word, 14);
	source.snoop = take_bits(&word, 5);
	source.lock = take_bits(&word, 2);
	source.tlb = take_bits(&word, 7);
	source.level_number = take_bits(&word, 4);
	source.is_remote = take_bits(&word, 1);
	source.snoop |= take_bits(&word, 2) * SNOOP_FORWARD;
	source.blocks = take_bits(&word, 3);
	source.hops = take_bits(&word, 3);
	return source;
}

unsigned data_source_levels(struct data_source source)
{
	static const unsigned by_number[16] = {
		[PERF_MEM_LVLNUM_L1] = PERF_MEM_LVL_L1,
		[PERF_MEM_LVLNUM_L2] = PERF_MEM_LVL_L2,
		[PERF_MEM_LVLNUM_L3] = PERF_MEM_LVL_L3,
		[PERF_MEM_LVLNUM_ANY_CACHE] = PERF_MEM_LVL_L3,
		[PERF_MEM_LVLNUM_LFB] = PERF_MEM_LVL_LFB,
		[PERF_MEM_LVLNUM_RAM] = PERF_MEM_LVL_LOC_RAM,
	};
	const unsigned numbered = by_number[source.level_number];

	if (source.level >= PERF_MEM_LVL_L1 || !numbered)
		return source.level;
	/* The first hop is only to another core. */
	if (source.is_remote && source.hops != PERF_MEM_HOPS_0)
		return PERF_MEM_LVL_HIT |
		       (numbered == PERF_MEM_LVL_LOC_RAM ? PERF_MEM_LVL_REM_RAM1
							 : PERF_MEM_LVL_REM_CCE1);
	return numbered | (source.level & PERF_MEM_LVL_MISS ? PERF_MEM_LVL_MISS : PERF_MEM_LVL_HIT);
}

/* In the bits of a cache's level and of the TLB alike. */
static const char *outcome_of(unsigned bits)
{
	return bits & PERF_MEM_LVL_HIT ? " hit" : bits & PERF_MEM_LVL_MISS ? " miss" : "";
}

void data_source_add_level(struct buffer *out, struct data_source source)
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
	const unsigned bits = source.level, number = source.level_number;

	if (levels[number])
		buffer_format(out, "%s%s%s%s", source.is_remote ? "Remote " : "",
			      distances[source.hops], levels[number],
			      *outcome_of(bits) ? outcome_of(bits) : " N/A");
	else if (ADD_NAMES(bits >> 3, " or ", "L1", "LFB/MAB", "L2", "L3", "Local RAM",
			   "Remote RAM (1 hop)", "Remote RAM (2 hops)", "Remote Cache (1 hop)",
			   "Remote Cache (2 hops)", "I/O", "Uncached"))
		buffer_add_text(out, outcome_of(bits));
	else
		buffer_add_text(out, "N/A");
}

void data_source_add_operation(struct buffer *out, struct data_source source)
{
	if (!ADD_NAMES(source.operation & -source.operation, "", "N/A", "LOAD", "STORE", "PFETCH",
		       "EXEC"))
		buffer_add_text(out, "No");
}

void data_source_add_snoop(struct buffer *out, struct data_source source)
{
	if (!ADD_NAMES(source.snoop, " or ", "N/A", "None", "Hit", "Miss", "HitM", "Fwd", "Peer"))
		buffer_add_text(out, "N/A");
}

void data_source_add_tlb(struct buffer *out, struct data_source source)
{
	if (!ADD_NAMES(source.tlb, " or ", "N/A", NULL, NULL, "L1", "L2", "Walker", "Fault"))
		buffer_add_text(out, "N/A");
	buffer_add_text(out, outcome_of(source.tlb));
}

void data_source_add_lock(struct buffer *out, struct data_source source)
{
	buffer_add_text(out, source.lock & PERF_MEM_LOCK_NA ? "N/A" : source.lock ? "Yes" : "No");
}

void data_source_add_blocks(struct buffer *out, struct data_source source)
{
	if ((source.blocks & 1) || !ADD_NAMES(source.blocks >> 1, "", " Data", " Addr"))
		buffer_add_text(out, " N/A");
}

void data_source_add_all(struct buffer *out, struct data_source source)
{
	buffer_add_text(out, "|OP ");
	data_source_add_operation(out, source);
	buffer_add_text(out, "|LVL ");
	data_source_add_level(out, source);
	buffer_add_text(out, "|SNP ");
	data_source_add_snoop(out, source);
	buffer_add_text(out, "|TLB ");
	data_source_add_tlb(out, source);
	buffer_add_text(out, "|LCK ");
	data_source_add_lock(out, source);
	buffer_add_text(out, "|BLK ");
	data_source_add_blocks(out, source);
}
