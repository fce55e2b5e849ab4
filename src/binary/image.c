#include "binary/image.h"

#include "base/interner.h"
#include "base/process_memory.h"
#include "binary/catalog.h"
#include "binary/locate.h"
#include "binary/names.h"
#include "binary/plt.h"
#include "binary/segments.h"
#include "unwind/cfi_program.h"
#include "unwind/cfi_table.h"

#include <unistd.h>

/* The dynamic loader's entry code, which has no unwind information, is well under this. */
enum { LONGEST_ENTRY_CODE = 256 };

/* The subkeys of `known`. */
enum question { WHICH_RULE, FOLLOWS_CALL };

struct image {
	struct binary *binary;
	struct elf_file *code;
	const struct arch *arch;
	struct segments segments;
	bool has_read_eh_frame, has_read_debug_frame;
	struct cfi_table eh_frame, debug_frame;
	struct interner rules; /* few are distinct */
	struct map known;
};

static struct image *image_of(struct binary *binary)
{
	if (binary->image || !binary_has_file_offsets(binary))
		return binary->image;

	struct elf_file *code = locate_part(binary, PART_CODE);

	if (!code)
		return NULL;
	binary->image = allocate_zeroed(1, sizeof *binary->image);
	binary->image->binary = binary;
	binary->image->code = code;
	binary->image->arch = arch_of_elf(code->header.e_machine);
	segments_read(&binary->image->segments, code);
	return binary->image;
}

static struct cfi_section loaded_section(const struct image *image, uint64_t address, uint64_t size)
{
	const GElf_Phdr *segment = segments_holding(&image->segments, address);
	struct cfi_section section = { .address = address,
				       .word_size = elf_file_word_size(image->code) };

	if (segment) {
		uint64_t skipped = address - segment->p_vaddr, rest = segment->p_filesz - skipped;

		section.bytes = elf_file_bytes(image->code, segment->p_offset + skipped,
					       size < rest ? size : rest);
	}
	return section;
}

/* A static binary may have only the section, and one without section headers only the segment. */
static const struct cfi_table *eh_frame_of(struct image *image)
{
	if (image->has_read_eh_frame)
		return &image->eh_frame;
	image->has_read_eh_frame = true;
	if (elf_file_was_overwritten(image->code))
		return &image->eh_frame;

	const GElf_Phdr *segment = &image->segments.eh_frame_header;
	struct cfi_section header = loaded_section(image, segment->p_vaddr, segment->p_filesz);
	struct elf_section listed;
	struct cfi_section frames =
		elf_file_find_section(image->code, ".eh_frame", &listed)
			? loaded_section(image, listed.header.sh_addr, listed.header.sh_size)
			: loaded_section(image, cfi_header_frames_address(&header), UINT64_MAX);

	cfi_table_init(&image->eh_frame, &frames, &header);
	return &image->eh_frame;
}

static const struct cfi_table *debug_frame_of(struct image *image)
{
	if (image->has_read_debug_frame)
		return &image->debug_frame;
	image->has_read_debug_frame = true;

	const struct elf_file *file = locate_part(image->binary, PART_DWARF);
	struct elf_section section;

	if (file && !elf_file_was_overwritten(file) &&
	    elf_file_find_section(file, ".debug_frame", &section)) {
		struct cfi_section frames = {
			.bytes = elf_file_section_bytes(file, &section),
			.is_debug_frame = true,
			.word_size = elf_file_word_size(file),
		};

		cfi_table_init(&image->debug_frame, &frames, NULL);
	}
	return &image->debug_frame;
}

static uint64_t next_function(struct image *image, uint64_t address)
{
	uint64_t loaded = cfi_table_next_start(eh_frame_of(image), address);
	uint64_t debug = cfi_table_next_start(debug_frame_of(image), address);

	return loaded < debug ? loaded : debug;
}

static bool read_code(const struct image *image, uint64_t offset, uint8_t *bytes)
{
	memset(bytes, 0, 2 * CODE_CONTEXT);
	return offset >= CODE_CONTEXT &&
	       pread(image->code->fd, bytes, 2 * CODE_CONTEXT, (off_t)(offset - CODE_CONTEXT)) > 0;
}

/* Puts one of the inspector's questions about the code at `offset`. */
static bool inspect(const struct image *image, uint64_t offset,
		    bool (*question)(const struct code_view *code, uint64_t address))
{
	uint8_t bytes[2 * CODE_CONTEXT];
	struct code_view code = { image->arch, offset - CODE_CONTEXT, bytes, sizeof bytes };

	return read_code(image, offset, bytes) && question(&code, offset);
}

static bool follows_call(const struct image *image, uint64_t offset)
{
	return inspect(image, offset, image->arch->inspector->ends_with_call);
}

/* Whether `address` is in the stretch without unwind information that starts at the entry point. */
static bool is_entry_code(struct image *image, uint64_t address)
{
	uint64_t entry = image->code->header.e_entry;
	uint64_t end = next_function(image, entry - 1);

	return entry && entry <= address && address < end && end - entry <= LONGEST_ENTRY_CODE;
}

static void describe_function(struct image *image, uint64_t offset, struct unwind_rule *rule)
{
	struct symbol_place symbol = names_symbol_at(image->binary, offset);

	if (symbol.name && symbol.offset <= UINT32_MAX) {
		rule->in_known_function = true;
		rule->function_offset = (uint32_t)symbol.offset;
		rule->sets_frame_pointer = inspect(image, offset - symbol.offset,
						   image->arch->inspector->sets_frame_pointer);
	}
}

static void decode_unlisted(struct image *image, uint64_t offset, uint64_t address,
			    struct unwind_rule *rule)
{
	const struct arch *arch = image->arch;
	struct stub stub;
	uint64_t start;

	*rule = (struct unwind_rule){ .kind = RULE_NO_INFO };
	if (plt_follow(image->code, address, &stub, &start)) {
		frame_row_of_frameless_code(&rule->row, arch, stub.stack_size);
		unwind_rule_reduce(rule, arch);
	} else if (inspect(image, offset, arch->inspector->is_in_clone)) {
		frame_row_of_frameless_code(&rule->row, arch, arch->word_size);
		rule->kind = RULE_CLONE;
	} else if (is_entry_code(image, address)) {
		rule->kind = RULE_ROOT;
	} else {
		describe_function(image, offset, rule);
	}
}

static void decode_rule(struct image *image, uint64_t offset, uint64_t address,
			struct unwind_rule *rule)
{
	const struct code_inspector *inspector = image->arch->inspector;
	const struct cfi_table *table = eh_frame_of(image);
	struct fde fde;
	bool listed = (cfi_table_find(table, address, &fde) ||
		       cfi_table_find(table = debug_frame_of(image), address, &fde)) &&
		      cfi_program_run(&table->frames, &fde, address, &rule->row);

	if (listed)
		unwind_rule_reduce(rule, image->arch);
	else
		decode_unlisted(image, offset, address, rule);
	if (rule->row.is_signal_frame)
		return;
	if ((!listed || address == fde.start) &&
	    inspect(image, offset, inspector->returns_from_signal)) {
		inspector->describe_signal_frame(&rule->row);
		rule->kind = RULE_FROM_ROW;
	} else if (!listed || address + 1 == fde.end) {
		rule->planted = inspect(image, offset + 1, inspector->returns_from_signal) ||
				(cfi_table_next_start(eh_frame_of(image), address) == address + 1 &&
				 !follows_call(image, offset + 1));
	}
}

const struct unwind_rule *image_rule_at(struct binary *binary, uint64_t offset)
{
	static const struct unwind_rule generated = { .kind = RULE_GENERATED_CODE };
	static const struct unwind_rule missing = { .kind = RULE_BINARY_MISSING };
	static const struct unwind_rule foreign = { .kind = RULE_NOT_CODE };
	struct image *image = image_of(binary);

	if (!image)
		return binary->kind == BINARY_GENERATED ? &generated : &missing;
	if (!image->arch)
		return &foreign;

	uint32_t *id = map_slot(&image->known, offset, WHICH_RULE);

	if (*id == MAP_ABSENT) {
		struct unwind_rule rule = { .kind = RULE_NOT_CODE };
		uint64_t address;

		if (segments_address_of(&image->segments, offset, &address))
			decode_rule(image, offset, address, &rule);
		*id = intern(&image->rules, &rule, sizeof rule);
	}
	return image->rules.values.items[*id].bytes;
}

bool image_follows_call(struct binary *binary, uint64_t offset)
{
	struct image *image = image_of(binary);

	if (!image || !image->arch)
		return false;

	uint32_t *answer = map_slot(&image->known, offset, FOLLOWS_CALL);

	if (*answer == MAP_ABSENT)
		*answer = follows_call(image, offset);
	return *answer;
}

bool image_read_code(struct binary *binary, uint64_t offset, uint8_t *bytes)
{
	const struct image *image = image_of(binary);

	if (binary->kind == BINARY_GENERATED && binary->catalog->settings.live)
		return process_memory_read(binary->origin.pid, offset - CODE_CONTEXT, bytes,
					   2 * CODE_CONTEXT);
	return image && read_code(image, offset, bytes);
}

bool image_address_of(struct binary *binary, uint64_t offset, uint64_t *address)
{
	struct image *image = image_of(binary);

	return image && segments_address_of(&image->segments, offset, address);
}

uint64_t image_next_function(struct binary *binary, uint64_t address)
{
	struct image *image = image_of(binary);

	return image ? next_function(image, address) : UINT64_MAX;
}

void image_free(struct image *image)
{
	if (!image)
		return;
	segments_free(&image->segments);
	cfi_table_free(&image->eh_frame);
	cfi_table_free(&image->debug_frame);
	interner_free(&image->rules);
	map_free(&image->known);
	free(image);
}
