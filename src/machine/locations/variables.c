#include "machine/locations/variables.h"

#include "binary/elf/demangle.h"
#include "binary/image/image.h"
#include "binary/symbols/symbols.h"

#include <inttypes.h>

/* Only code need be recorded. A binary's data follows its code, but for some that is only read. */
static struct static_data find_beside(const struct mapping *code, uint64_t address)
{
	uint64_t listed_start;

	if (!code || code->binary->kind != BINARY_FILE ||
	    !image_address_of(code->binary, code->start + code->to_offset, &listed_start))
		return (struct static_data){ 0 };
	address += listed_start - code->start;
	array_for_each (segment, &image_of(code->binary)->segments.loaded)
		if (address - segment->p_vaddr < segment->p_memsz)
			return (struct static_data){ code->binary, address };
	return (struct static_data){ 0 };
}

struct static_data static_data_at(const struct machine *machine, const struct process *process,
				  uint64_t address)
{
	struct binary *kernel = machine->kernel_binary;

	if (!process)
		return kernel && address >= kernel->origin.start
			       ? (struct static_data){ kernel,
						       address - symbols_of(kernel)->vmlinux_shift }
			       : (struct static_data){ 0 };

	struct static_data found =
		find_beside(mappings_at_or_below(&process->mappings, address), address);

	return found.binary
		       ? found
		       : find_beside(mappings_overlapping(&process->mappings, address, UINT64_MAX),
				     address);
}

const char *variable_at(const struct machine *machine, const struct process *process,
			uint64_t address, struct arena *arena)
{
	const struct static_data data = static_data_at(machine, process, address);
	const struct symbol *symbol =
		data.binary ? symbols_find_variable(data.binary, data.address) : NULL;
	uint64_t offset = symbol ? data.address - symbol->start : 0;
	const char *name = symbol ? symbol->name
			   : data.binary && !process
				   ? kallsyms_variable_at(data.binary, address, &offset)
				   : NULL;

	if (!name)
		return "";
	name = text_printable(arena, demangle(arena, arena_copy_string(arena, name)));
	return offset ? arena_format(arena, "%s+%#" PRIx64, name, offset) : name;
}

/* The kernel tells of the heap's first part before that has its name. It alone lies just above a
 * program, far from all libraries. */
static bool is_start_of_heap(const struct process *process, const struct mapping *mapping)
{
	const uint64_t near = UINT64_C(2) << 30;
	const struct mapping *below = mappings_at_or_below(&process->mappings, mapping->start);
	const struct mapping *above =
		mappings_overlapping(&process->mappings, mapping->end, UINT64_MAX);

	return text_equals(mapping->binary->long_name, "//anon") && below &&
	       below->binary == process->program && mapping->start - below->end < near && above &&
	       above->start - mapping->end > near;
}

const char *data_object_at(const struct machine *machine, const struct process *process,
			   uint64_t address)
{
	const struct binary *binary = static_data_at(machine, process, address).binary;
	const struct mapping *mapping = process ? mappings_find(&process->data, address) : NULL;

	if (!binary && mapping && is_start_of_heap(process, mapping))
		return "[heap]";
	if (!mapping && process)
		mapping = mappings_find(&process->mappings, address);
	binary = binary ? binary : mapping ? mapping->binary : NULL;
	return binary ? binary->short_name : "[unknown]";
}
