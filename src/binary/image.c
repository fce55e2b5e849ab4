#include "binary/image.h"

#include "base/text.h"
#include "binary/image_rules.h"
#include "binary/locate.h"
#include "binary/plt.h"
#include "unwind/x86_code.h"
#include "unwind/x86_paths.h"

/* Most functions that are hit at all are hit at a few addresses this close. */
enum { X86_BLOCK_BITS = 10 };

enum { MOST_SYMBOL_SEARCHES = 8, LONG_SEARCH = 512 /* instructions */ };

#define NOT_INFERRED (MAP_ABSENT - 1)

static size_t read_at_address(void *context, uint64_t address, uint8_t *bytes, size_t size)
{
	const struct image *image = context;
	const GElf_Phdr *segment = segments_holding(&image->segments, address);

	if (!segment || !(segment->p_flags & PF_X))
		return 0;

	uint64_t skipped = address - segment->p_vaddr, rest = segment->p_filesz - skipped;

	return elf_file_read(image->code, segment->p_offset + skipped, bytes,
			     rest < size ? (size_t)rest : size);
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

bool image_has_code(struct binary *binary)
{
	return image_of(binary);
}

/* Fails unless the binary has code there that plumb can unwind. */
static bool find_place(struct binary *binary, uint64_t offset, struct code_place *place)
{
	const struct image *image = image_of(binary);

	place->offset = offset;
	return image && image->arch &&
	       segments_address_of(&image->segments, offset, &place->address);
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
		return binary_is_a_runtimes(binary) ? &generated : &missing;
	if (!image->arch)
		return &foreign;

	const struct unwind_rule *known = known_rules_find(&image->rules, offset);

	return known ? known : decode(image, offset);
}

bool image_follows_call(struct binary *binary, uint64_t offset)
{
	struct image *image = image_of(binary);
	struct code_place place;

	if (!find_place(binary, offset - 1, &place))
		return false;
	place = (struct code_place){ offset, place.address + 1 };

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
	       elf_file_read(image->code, offset - CODE_CONTEXT, bytes, 2 * CODE_CONTEXT);
}

/* Unrolled assembly can have thousands of instructions between a sample and the return, and samples
 * at each of them. So a rule that took long to find is kept for all the code that it holds in. */
static uint32_t infer(struct image *image, struct code_place place, bool after_call)
{
	struct unwind_rule rule;

	for (size_t i = 0; i < STRETCHES_KEPT && !after_call; i++)
		if (place.offset - image->stretches[i].offset < image->stretches[i].size)
			return image->stretches[i].rule_number;
	if (!x86_rules_infer(image, place, after_call, &rule))
		return NOT_INFERRED;

	uint32_t number = intern(&image->rules.distinct, &rule, sizeof rule);

	if (!after_call && CODE_ALLOWANCE - image->reader.allowance > LONG_SEARCH) {
		uint64_t end = x86_paths_end_of_row(&image->reader, place.address, &rule.row);

		image->stretches[image->stretches_made++ % STRETCHES_KEPT] =
			(struct stretch){ place.offset, end - place.address, number };
	}
	return number;
}

const struct unwind_rule *image_infer_rule(struct binary *binary, uint64_t offset, bool after_call)
{
	struct image *image = image_of(binary);
	struct code_place place;

	if (!find_place(binary, offset, &place) || arch_has_link_register(image->arch))
		return NULL;

	uint32_t *number = map_slot(&image->inferred, offset, after_call);

	if (*number == MAP_ABSENT)
		*number = infer(image, place, after_call);
	return *number == NOT_INFERRED ? NULL : image->rules.distinct.values.items[*number].bytes;
}

/* Most libraries have a little start-up and exit code with no table, which in a stripped one has no
 * symbol either. Going through the symbols to see that costs a small part of sorting them. */
struct symbol_place image_symbol_at(struct image *image, struct code_place place)
{
	if (image->symbol_searches < MOST_SYMBOL_SEARCHES) {
		image->symbol_searches++;
		if (names_search_rules_out(image->binary, place.address))
			return (struct symbol_place){ 0 };
	}
	return names_symbol_at(image->binary, place.offset);
}

static bool is_fiber_entry(const char *symbol)
{
	static const char *const names[] = {
		"make_fcontext", /* Boost.Context, and folly, PHP and HPX with it */
		"bthread_make_fcontext",
		"__start_context", /* glibc */
		"__startcontext",
		"libucontext_trampoline",
		"_mco_main", /* minicoro */
		"marl_fiber_trampoline",
		"coro_init", /* libcoro */
		"_st_thread_main", /* State Threads */
		"_ZL13CoRoutineFuncP13stCoRoutine_tPv", /* Tencent's libco */
	};

	return symbol && text_is_among(symbol, names, COUNT_OF(names));
}

bool image_starts_fiber(struct binary *binary, uint64_t offset)
{
	struct image *image = image_of(binary);
	struct code_place place;

	if (!find_place(binary, offset, &place))
		return false;

	uint32_t *answer = map_slot(&image->starts_fiber, offset, 0);

	if (*answer == MAP_ABSENT)
		*answer = is_fiber_entry(image_symbol_at(image, place).name);
	return *answer;
}

uint64_t image_function_start(struct binary *binary, uint64_t offset)
{
	struct code_place place;
	uint64_t start = find_place(binary, offset, &place)
				 ? x86_rules_function_start(binary->image, place)
				 : 0;

	return start ? offset - (place.address - start) : 0;
}

uint64_t image_call_target(struct binary *binary, uint64_t offset)
{
	struct code_place place;
	struct stub stub;

	if (!find_place(binary, offset - 1, &place))
		return 0;
	code_reader_allow(&binary->image->reader);

	uint64_t callee = x86_paths_callee_before(&binary->image->reader, place.address + 1);

	return callee && !image_follow_stub(binary, callee, &stub)
		       ? place.offset + (callee - place.address)
		       : 0;
}

struct go_table *image_go_table(struct binary *binary)
{
	struct image *image = image_of(binary);

	return image ? unwind_tables_go(&image->tables) : NULL;
}

struct go_layout image_go_layout(struct binary *binary)
{
	struct image *image = image_of(binary);

	if (!image || !image->arch)
		return (struct go_layout){ 0 };
	if (!image->has_read_go_layout)
		image->go_layout = go_rules_layout(image);
	image->has_read_go_layout = true;
	return image->go_layout;
}

bool image_address_of(struct binary *binary, uint64_t offset, uint64_t *address)
{
	struct image *image = image_of(binary);

	return image && segments_address_of(&image->segments, offset, address);
}

uint64_t image_listed_start(struct binary *binary, uint64_t address)
{
	struct image *image = image_of(binary);

	return image ? unwind_tables_function_start(&image->tables, address) : 0;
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
	map_free(&image->inferred);
	map_free(&image->starts_fiber);
	free(image);
}
