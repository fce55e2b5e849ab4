#include "perfdata/sample_words.h"

#include "perfdata/bit_names.h"
#include "perfdata/register_names.h"

#include <inttypes.h>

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
