#include "machine/locations/variables.h"

#include "binary/elf/demangle.h"
#include "binary/elf/elf_symbols.h"
#include "binary/files/locate.h"
#include "binary/image/image.h"
#include "binary/symbols/kallsyms.h"

#include <inttypes.h>

/* Only code is recorded, and a binary's data follows its code. */
static const char *find_in_process(const struct process *process, uint64_t address,
				   uint64_t *offset)
{
	const struct mapping *below = NULL;
	uint64_t listed_start;

	for (const struct mapping *next;
	     (next = mappings_overlapping(&process->mappings, below ? below->end : 0, address)) &&
	     next != below;)
		below = next;
	if (!below || below->binary->kind != BINARY_FILE ||
	    !image_address_of(below->binary, below->start + below->to_offset, &listed_start))
		return NULL;
	address += listed_start - below->start;

	const struct segments *segments = &image_of(below->binary)->segments;
	bool is_loaded = false;

	array_for_each (segment, &segments->loaded)
		is_loaded |= address - segment->p_vaddr < segment->p_memsz;
	if (!is_loaded)
		return NULL;

	const char *name = elf_symbols_variable_at(locate_part(below->binary, PART_SYMBOLS),
						   SHT_SYMTAB, address, offset);

	return name ? name
		    : elf_symbols_variable_at(locate_part(below->binary, PART_CODE), SHT_DYNSYM,
					      address, offset);
}

const char *variable_at(const struct machine *machine, const struct process *process,
			uint64_t address, struct arena *arena)
{
	uint64_t offset = 0;
	const char *name = process ? find_in_process(process, address, &offset)
			   : machine->kernel_binary
				   ? kallsyms_variable_at(machine->kernel_binary, address, &offset)
				   : NULL;

	if (!name)
		return "";
	name = text_printable(arena, demangle(arena, arena_copy_string(arena, name)));
	return offset ? arena_format(arena, "%s+%#" PRIx64, name, offset) : name;
}
