#include "probe/usdt.h"

#include "probe/probe_registers.h"

#include <inttypes.h>

enum { NOTE_TYPE = 3, MOST_ARGUMENTS = 32, IS_SIGNED = 0x100 };

static void add_probe(const struct elf_file *file, struct cursor note, uint64_t base,
		      struct arena *arena, struct usdt_probes *probes)
{
	uint8_t word_size = elf_file_word_size(file);
	struct usdt_probe probe = { .address = cursor_word(&note, word_size) };
	/* prelink moves the code, and not the notes. */
	uint64_t listed_base = cursor_word(&note, word_size), shift = base ? base - listed_base : 0;

	probe.address += shift;
	probe.semaphore = cursor_word(&note, word_size);
	probe.semaphore += probe.semaphore ? shift : 0;

	const char *provider = cursor_string(&note), *name = cursor_string(&note);

	probe.operands = arena_copy_string(arena, cursor_string(&note));
	probe.name = arena_format(arena, "sdt_%s:%s", probe_name_from(arena, provider),
				  probe_name_from(arena, name));
	if (!note.overrun)
		array_push(probes, probe);
}

void usdt_probes_of(const struct elf_file *file, struct arena *arena, struct usdt_probes *probes)
{
	struct elf_section notes, base = { 0 };

	if (!elf_file_find_section(file, ".note.stapsdt", &notes))
		return;
	if (!elf_file_find_section(file, ".stapsdt.base", &base))
		base.header.sh_addr = 0;

	struct cursor rest = elf_file_bytes(file, notes.header.sh_offset, notes.header.sh_size);

	for (rest.swapped = elf_file_is_swapped(file); rest.left;) {
		uint64_t owner_size = cursor_u32(&rest), size = cursor_u32(&rest);
		uint32_t type = cursor_u32(&rest);

		cursor_split(&rest, (owner_size + 3) / 4, 4);

		struct cursor note = cursor_split(&rest, (size + 3) / 4, 4);

		if (type == NOTE_TYPE && !rest.overrun)
			add_probe(file, note, base.header.sh_addr, arena, probes);
	}
}

/* An argument's type is only its size and whether it has a sign. One of a word may be a pointer. */
static struct type_facts describe(struct type type)
{
	return (struct type_facts){ type.id & IS_SIGNED ? TYPE_SIGNED : TYPE_UNSIGNED,
				    .size = type.id & ~(unsigned)IS_SIGNED,
				    .may_be_address = true };
}

static const char *name_of(struct type type, struct arena *arena)
{
	return arena_format(arena, "%c%" PRIu64, type.id & IS_SIGNED ? 's' : 'u',
			    8 * describe(type).size);
}

static const struct type_source usdt_source = { describe, .name = name_of };

static bool read_number(const char *text, int64_t *number)
{
	char *end;

	*number = (int64_t)strtoull(text + (*text == '#'), &end, 0);
	return !*end;
}

/* SYMBOL, SYMBOL+OFFSET or OFFSET+SYMBOL */
static struct value static_operand(struct probed_binary *binary, const struct usdt_probe *probe,
				   char *sum)
{
	uint64_t address = 0;
	bool is_known = *sum;

	for (const char *term; (term = text_next_item(&sum, "+"));) {
		int64_t number;

		if (!read_number(term, &number))
			is_known &= (number = (int64_t)probed_binary_address_of(binary, term)) != 0;
		address += (uint64_t)number;
	}
	return (struct value){ is_known ? VALUE_STATIC : VALUE_GONE, "",
			       .offset = probed_binary_static_offset(binary, probe->address,
								     address) };
}

/* A register or a constant; OFFSET(REGISTER); or, on ARM, [REGISTER, OFFSET]. */
static struct value read_operand(struct probed_binary *binary, const struct usdt_probe *probe,
				 char *text)
{
	uint16_t machine = binary->code->header.e_machine;
	bool is_powerpc = machine == EM_PPC || machine == EM_PPC64;
	const char *name = text, *offset = NULL;
	char *inside = strchr(text, '(');
	struct value value = { .place = VALUE_DIRECT };
	int64_t number;

	if (inside) {
		*inside++ = '\0';
		name = text_next_item(&inside, ")");
		offset = text;
	} else if (*text == '[') {
		name = text_next_item(&text, "[,]");
		offset = text_next_item(&text, "]");
		offset = offset ? offset : "";
	} else if ((*text == 'i' || !is_powerpc) && *text &&
		   read_number(text + (*text == '$' || *text == 'i'), &number)) {
		value.base = arena_format(&binary->arena, "\\%#" PRIx64, (uint64_t)number);
		return value;
	}
	if (name && offset == text && text_equals(name, "%rip"))
		return static_operand(binary, probe, text);
	value.base = name ? probe_register_named(&binary->arena, machine, name) : NULL;
	if (offset)
		value.place = read_number(offset, &value.offset) ? VALUE_IN_MEMORY : VALUE_GONE;
	if (!value.base || (name && strchr(name, ',')))
		value.place = VALUE_GONE;
	return value;
}

/* Each is [-]SIZE[f]@OPERAND, and an operand may have spaces within its brackets. */
void usdt_variables(struct probed_binary *binary, const struct usdt_probe *probe,
		    struct variables *variables)
{
	char *rest = arena_copy_string(&binary->arena, probe->operands);

	for (unsigned number = 1; *(rest += strspn(rest, " ")) && number <= MOST_ARGUMENTS;
	     number++) {
		char *text = rest;

		rest += strcspn(rest, " [");
		rest += *rest == '[' ? strcspn(rest, "]") : 0;
		rest += strcspn(rest, " ");
		if (*rest)
			*rest++ = '\0';

		char *operand = strchr(text, '@');
		long size = operand ? strtol(text, NULL, 10) : elf_file_word_size(binary->code);
		struct variable variable = { arena_format(&binary->arena, "arg%u", number),
					     read_operand(binary, probe,
							  operand ? operand + 1 : text),
					     .is_parameter = true };

		variable.value.type = (struct type){
			&usdt_source,
			.id = ((uint32_t)(size < 0 ? -(unsigned long)size : (unsigned long)size) &
			       0xf) |
			      (size < 0 ? IS_SIGNED : 0U)
		};
		array_push(variables, variable);
	}
}
