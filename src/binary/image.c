#include "binary/image.h"

#include "base/process_memory.h"
#include "binary/catalog.h"
#include "binary/image_rules.h"
#include "binary/locate.h"
#include "binary/plt.h"
#include "unwind/x86_code.h"

#include <unistd.h>

/* Most functions that are hit at all are hit at a few addresses this close. */
enum { X86_BLOCK_BITS = 10 };

static size_t read_at_address(void *context, uint64_t address, uint8_t *bytes, size_t size)
{
	const struct image *image = context;
	const GElf_Phdr *segment = segments_holding(&image->segments, address);

	if (!segment || !(segment->p_flags & PF_X))
		return 0;

	uint64_t skipped = address - segment->p_vaddr, rest = segment->p_filesz - skipped;
	ssize_t count = pread(image->code->fd, bytes, rest < size ? (size_t)rest : size,
			      (off_t)(segment->p_offset + skipped));

	return count < 0 ? 0 : (size_t)count;
}

static struct image *open_image(struct binary *binary)
{
	struct elf_file *code = locate_part(binary, PART_CODE);

	if (!code)
		return NULL;

	struct image *image = allocate_zeroed(1, sizeof *image);

	image->binary = binary;
	image->code = code;
	image->arch = arch_of_elf(code->header.e_machine);
	if (image->arch && !arch_has_link_register(image->arch))
		image->rules.block_bits = X86_BLOCK_BITS;
	segments_read(&image->segments, code);
	image->tables = (struct unwind_tables){ .binary = binary,
						.code = code,
						.segments = &image->segments };
	image->reader = (struct code_reader){ .arch = image->arch,
					      .data_is_big_endian =
						      code->header.e_ident[EI_DATA] == ELFDATA2MSB,
					      .context = image,
					      .read = read_at_address };
	return image;
}

static struct image *image_of(struct binary *binary)
{
	if (!binary->image && binary_has_file_offsets(binary))
		binary->image = open_image(binary);
	return binary->image;
}

static const struct unwind_rule *decode(struct image *image, uint64_t offset)
{
	struct unwind_rule rule = { .kind = RULE_NOT_CODE };
	struct code_place place = { .offset = offset };
	struct rule_reach reach = { 0 };
	bool is_loaded = segments_address_of(&image->segments, offset, &place.address);

	if (is_loaded && arch_has_link_register(image->arch))
		link_rules_decode(image, place, &rule);
	else if (is_loaded)
		reach = x86_rules_decode(image, place, &rule);
	return known_rules_add(&image->rules, offset, reach, &rule);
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

	const struct unwind_rule *known = known_rules_find(&image->rules, offset);

	return known ? known : decode(image, offset);
}

bool image_follows_call(struct binary *binary, uint64_t offset)
{
	struct image *image = image_of(binary);
	struct code_place place = { .offset = offset };

	if (!image || !image->arch ||
	    !segments_address_of(&image->segments, offset - 1, &place.address))
		return false;
	place.address++;

	uint32_t *answer = map_slot(&image->follows_call, offset, 0);

	if (*answer == MAP_ABSENT)
		*answer = arch_has_link_register(image->arch)
				  ? link_rules_follows_call(image, place)
				  : x86_rules_follows_call(image, place);
	return *answer;
}

bool image_read_around(const struct image *image, uint64_t offset, uint8_t *bytes)
{
	memset(bytes, 0, 2 * CODE_CONTEXT);
	return offset >= CODE_CONTEXT &&
	       pread(image->code->fd, bytes, 2 * CODE_CONTEXT, (off_t)(offset - CODE_CONTEXT)) > 0;
}

bool image_read_code(struct binary *binary, uint64_t offset, uint8_t *bytes)
{
	const struct image *image = image_of(binary);

	if (binary->kind == BINARY_GENERATED && binary->catalog->settings.live)
		return process_memory_read(binary->origin.pid, offset - CODE_CONTEXT, bytes,
					   2 * CODE_CONTEXT);
	return image && image_read_around(image, offset, bytes);
}

bool image_address_of(struct binary *binary, uint64_t offset, uint64_t *address)
{
	struct image *image = image_of(binary);

	return image && segments_address_of(&image->segments, offset, address);
}

uint64_t image_next_function(struct binary *binary, uint64_t address)
{
	struct image *image = image_of(binary);

	return image ? unwind_tables_next_start(&image->tables, address) : UINT64_MAX;
}

bool image_follow_stub(struct binary *binary, uint64_t address, struct stub *stub)
{
	struct image *image = image_of(binary);

	if (!image || !image->arch)
		return false;
	code_reader_allow(&image->reader);
	return plt_follow(image->code, &image->reader, address, stub);
}

void image_free(struct image *image)
{
	if (!image)
		return;
	segments_free(&image->segments);
	unwind_tables_free(&image->tables);
	code_reader_free(&image->reader);
	known_rules_free(&image->rules);
	map_free(&image->follows_call);
	free(image);
}
