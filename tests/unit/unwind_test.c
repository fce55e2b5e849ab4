#include "testing.h"

#include "encoder.h"
#include "unwind/walk/unwind.h"

#include <elf.h>

/* x86-64's DWARF numbers. */
enum { RAX = 0, RBX = 3, RBP = 6, RSP = 7, RIP = 16 };

/* Each synthetic function is 0x100 bytes long, and has one rule. */
enum { LEAF = 0x100, MIDDLE = 0x200, OUTER = 0x300, START = 0x400, CODE_END = 0x500 };
enum { STACK = 0x7000, JUNK = 0xdead00, MOST_FRAMES = 16 };

struct scene {
	uint64_t *stack_pointers;
	const struct arch *arch;
	struct unwind_rule rules[CODE_END >> 8];
	struct unwind_rule inferred; /* for LEAF, if it has a row */
	uint64_t fiber_entry;
	struct registers registers;
	struct encoder stack;
	size_t capacity;
};

#define LIST(...)                                                                                  \
	(const uint64_t[]){ __VA_ARGS__ }, sizeof((uint64_t[]){ __VA_ARGS__ }) / sizeof(uint64_t)

static struct unwind_rule *rule_of(struct scene *scene, uint64_t function)
{
	return &scene->rules[function >> 8];
}

static const struct unwind_rule *find_rule(void *context, uint64_t address)
{
	return rule_of(context, address < CODE_END ? address : 0);
}

static bool follows_call(void *context, uint64_t address)
{
	(void)context;
	return address % 0x100 == 9;
}

static const struct unwind_rule *infer_rule(void *context, uint64_t pc, bool after_call)
{
	struct scene *scene = context;

	return (pc - after_call) >> 8 == LEAF >> 8 && scene->inferred.cfa_offset ? &scene->inferred
										 : NULL;
}

static uint64_t call_target(void *context, uint64_t return_address)
{
	(void)context;
	(void)return_address;
	return 0;
}

static bool starts_fiber(void *context, uint64_t address)
{
	return address >> 8 == ((struct scene *)context)->fiber_entry >> 8;
}

static struct register_rule saved_at(int32_t offset)
{
	return (struct register_rule){ .recovery = RECOVER_AT_OFFSET, .number = offset };
}

static struct register_rule computed(enum recovery recovery, const char *expression)
{
	return (struct register_rule){ (const uint8_t *)expression, (int32_t)strlen(expression),
				       recovery };
}

static struct frame_row row_from(const struct scene *scene, uint32_t base, int32_t offset)
{
	struct frame_row row;

	frame_row_of_frameless_code(&row, scene->arch, offset);
	row.cfa_register = base;
	return row;
}

static struct frame_row row_with_frame_pointer(const struct scene *scene)
{
	struct frame_row row = row_from(scene, scene->arch->fp, 2 * scene->arch->word_size);

	row.registers[scene->arch->fp] = saved_at(-2 * scene->arch->word_size);
	return row;
}

static void define(struct scene *scene, uint64_t function, struct frame_row row)
{
	rule_of(scene, function)->row = row;
	unwind_rule_reduce(rule_of(scene, function), scene->arch);
}

/* The pc is in LEAF. START is a root, and the others keep only a return address on the stack. */
static void set_scene(struct scene *scene, uint16_t elf_machine)
{
	*scene = (struct scene){ .arch = arch_of_elf(elf_machine), .capacity = MOST_FRAMES };

	struct frame_row row = row_from(scene, scene->arch->sp, scene->arch->word_size);

	for (uint64_t function = LEAF; function < START; function += 0x100)
		define(scene, function, row);
	row.registers[row.return_register].recovery = RECOVER_UNDEFINED;
	define(scene, START, row);
	rule_of(scene, 0)->kind = RULE_NOT_CODE;
	scene->registers.pc = LEAF;
	register_set(&scene->registers, scene->arch->sp, STACK);
}

/* From the stack pointer up. */
static void set_stack(struct scene *scene, const uint64_t *words, size_t count)
{
	scene->stack.bytes.count = 0;
	for (size_t i = 0; i < count; i++)
		encode(&scene->stack, words[i], scene->arch->word_size);
}

static struct unwind_result walk(struct scene *scene, struct rule_cache *cache, uint64_t version,
				 uint64_t *addresses)
{
	struct address_space space = { .version = version,
				       .context = scene,
				       .find_rule = find_rule,
				       .follows_call = follows_call,
				       .infer_rule = infer_rule,
				       .call_target = call_target,
				       .starts_fiber = starts_fiber };
	struct stack_copy stack = { .start = STACK, .bytes = encoder_cursor(&scene->stack) };
	struct unwind_request request = {
		.arch = scene->arch,
		.space = &space,
		.start = &scene->registers,
		.stack = &stack,
		.stack_pointers = scene->stack_pointers,
	};

	return unwind_stack(cache, &request, addresses, scene->capacity);
}

/* Uses up the stack. */
static void check_walk(struct scene *scene, enum stop_reason stop, const uint64_t *expected,
		       size_t count)
{
	uint64_t *addresses = allocate_zeroed(scene->capacity, sizeof *addresses);
	struct rule_cache *cache = rule_cache_new();
	struct unwind_result result = walk(scene, cache, 1, addresses);

	assert_int_equal(result.stop, stop);
	assert_int_equal(result.count, count);
	assert_memory_equal(addresses, expected, count * sizeof *expected);
	rule_cache_free(cache);
	array_free(&scene->stack.bytes);
	free(addresses);
}

TEST(walks_frames_of_both_kinds_at_either_width_and_byte_order)
{
	for (unsigned variant = 0; variant < 4; variant++) {
		struct scene scene;

		set_scene(&scene, variant & 1 ? EM_386 : EM_X86_64);
		scene.stack.big_endian = variant & 2;

		const uint8_t word = scene.arch->word_size;

		define(&scene, LEAF, row_from(&scene, scene.arch->sp, 2 * word));
		define(&scene, MIDDLE, row_with_frame_pointer(&scene));
		define(&scene, OUTER, row_with_frame_pointer(&scene));
		register_set(&scene.registers, scene.arch->fp, STACK + 3U * word);
		set_stack(&scene, LIST(JUNK, MIDDLE + 9, JUNK, STACK + 6U * word, OUTER + 9, JUNK,
				       0, START + 9));
		check_walk(&scene, STOP_ROOT, LIST(LEAF, MIDDLE + 8, OUTER + 8, START + 8));
	}
}

TEST(gives_each_frames_stack_pointer)
{
	uint64_t found[4] = { 0 };
	const uint64_t expected[] = { STACK, STACK + 16, STACK + 40, STACK + 64 };
	struct scene scene;

	set_scene(&scene, EM_X86_64);
	scene.stack_pointers = found;
	define(&scene, LEAF, row_from(&scene, RSP, 16));
	define(&scene, MIDDLE, row_with_frame_pointer(&scene));
	define(&scene, OUTER, row_with_frame_pointer(&scene));
	register_set(&scene.registers, RBP, STACK + 24);
	set_stack(&scene, LIST(JUNK, MIDDLE + 9, JUNK, STACK + 48, OUTER + 9, JUNK, 0, START + 9));
	check_walk(&scene, STOP_ROOT, LIST(LEAF, MIDDLE + 8, OUTER + 8, START + 8));
	assert_memory_equal(found, expected, sizeof expected);
}

TEST(a_call_that_ends_a_function_belongs_to_that_function)
{
	struct scene scene;

	set_scene(&scene, EM_X86_64);
	define(&scene, MIDDLE, row_from(&scene, RSP, 16));
	set_stack(&scene, LIST(OUTER, JUNK, START + 9));
	check_walk(&scene, STOP_ROOT, LIST(LEAF, OUTER - 1, START + 8));
}

TEST(a_frame_too_large_for_the_cache_keeps_the_frame_pointer)
{
	enum { WORDS = 5000 };
	static uint64_t words[WORDS + 2] = { [WORDS - 1] = MIDDLE + 9, [WORDS + 1] = START + 9 };
	struct scene scene;

	set_scene(&scene, EM_X86_64);
	define(&scene, LEAF, row_from(&scene, RSP, 8 * WORDS));
	define(&scene, MIDDLE, row_with_frame_pointer(&scene));
	register_set(&scene.registers, RBP, STACK + 8 * WORDS);
	set_stack(&scene, words, COUNT_OF(words));
	check_walk(&scene, STOP_ROOT, LIST(LEAF, MIDDLE + 8, START + 8));
}

TEST(stops_where_the_copy_ends)
{
	struct scene scene;

	set_scene(&scene, EM_X86_64);
	set_stack(&scene, LIST(MIDDLE + 9, START + 9));
	scene.stack.bytes.count--;
	check_walk(&scene, STOP_COPY_ENDED, LIST(LEAF, MIDDLE + 8));
}

TEST(keeps_the_frame_in_a_missing_binary_and_stops)
{
	struct scene scene;

	set_scene(&scene, EM_X86_64);
	rule_of(&scene, MIDDLE)->kind = RULE_BINARY_MISSING;
	set_stack(&scene, LIST(MIDDLE + 9, START + 9));
	check_walk(&scene, STOP_BINARY_MISSING, LIST(LEAF, MIDDLE + 8));
}

TEST(leaves_out_a_return_address_that_is_not_code)
{
	struct scene scene;

	set_scene(&scene, EM_X86_64);
	set_stack(&scene, LIST(MIDDLE + 9, JUNK, START + 9));
	check_walk(&scene, STOP_BAD_FRAME, LIST(LEAF, MIDDLE + 8));
}

TEST(stops_at_a_frame_pointer_that_leads_back_down)
{
	struct scene scene;

	set_scene(&scene, EM_X86_64);
	define(&scene, LEAF, row_with_frame_pointer(&scene));
	register_set(&scene.registers, RBP, STACK);
	set_stack(&scene, LIST(STACK, LEAF + 9));
	check_walk(&scene, STOP_BAD_FRAME, LIST(LEAF, LEAF + 8));
}

TEST(a_stack_that_just_fits_is_whole)
{
	struct scene scene;

	set_scene(&scene, EM_X86_64);
	scene.capacity = 3;
	set_stack(&scene, LIST(MIDDLE + 9, START + 9));
	check_walk(&scene, STOP_ROOT, LIST(LEAF, MIDDLE + 8, START + 8));
	scene.capacity = 2;
	set_stack(&scene, LIST(MIDDLE + 9, START + 9));
	check_walk(&scene, STOP_DEPTH_LIMIT, LIST(LEAF, MIDDLE + 8));
}

TEST(a_null_or_planted_return_address_is_the_root)
{
	struct scene scene;

	set_scene(&scene, EM_X86_64);
	set_stack(&scene, LIST(MIDDLE + 9, 0));
	check_walk(&scene, STOP_ROOT, LIST(LEAF, MIDDLE + 8));
	rule_of(&scene, OUTER)->planted = true;
	set_stack(&scene, LIST(MIDDLE + 9, START, JUNK));
	check_walk(&scene, STOP_ROOT, LIST(LEAF, MIDDLE + 8));
}

static void infer_size(struct scene *scene, int32_t size)
{
	scene->inferred.row = row_from(scene, RSP, size);
	unwind_rule_reduce(&scene->inferred, scene->arch);
}

TEST(interrupted_code_has_no_caller_only_if_its_instructions_agree)
{
	struct scene scene;

	set_scene(&scene, EM_X86_64);
	set_stack(&scene, LIST(0, MIDDLE + 9, START + 9));
	check_walk(&scene, STOP_BAD_FRAME, LIST(LEAF));
	infer_size(&scene, 8);
	set_stack(&scene, LIST(0, MIDDLE + 9, START + 9));
	check_walk(&scene, STOP_ROOT, LIST(LEAF));
	infer_size(&scene, 16);
	set_stack(&scene, LIST(0, MIDDLE + 9, START + 9));
	check_walk(&scene, STOP_ROOT, LIST(LEAF, MIDDLE + 8, START + 8));
	set_stack(&scene, LIST(0, JUNK));
	check_walk(&scene, STOP_BAD_FRAME, LIST(LEAF));
}

TEST(a_known_entry_of_fibers_needs_no_return_address)
{
	struct scene scene;

	set_scene(&scene, EM_X86_64);
	scene.fiber_entry = MIDDLE;
	set_stack(&scene, LIST(MIDDLE + 9, JUNK));
	check_walk(&scene, STOP_ROOT, LIST(LEAF, MIDDLE + 8));
}

TEST(generated_code_is_left_by_fp_only_if_that_is_its_own)
{
	struct scene scene;

	set_scene(&scene, EM_X86_64);
	rule_of(&scene, MIDDLE)->kind = RULE_GENERATED_CODE;
	register_set(&scene.registers, RBP, STACK + 16);
	set_stack(&scene, LIST(MIDDLE + 9, JUNK, 0, START + 9));
	check_walk(&scene, STOP_ROOT, LIST(LEAF, MIDDLE + 8, START + 8));
	set_stack(&scene, LIST(MIDDLE + 9, OUTER + 9, 0, START + 9));
	check_walk(&scene, STOP_NO_UNWIND_INFO, LIST(LEAF, MIDDLE + 8));
}

TEST(the_result_of_clone_tells_the_child_from_the_parent)
{
	struct scene scene;

	set_scene(&scene, EM_X86_64);
	rule_of(&scene, LEAF)->kind = RULE_CLONE;
	set_stack(&scene, LIST(START + 9));
	check_walk(&scene, STOP_NO_UNWIND_INFO, LIST(LEAF));
	register_set(&scene.registers, RAX, 0);
	set_stack(&scene, LIST(START + 9));
	check_walk(&scene, STOP_ROOT, LIST(LEAF));
	register_set(&scene.registers, RAX, 1234);
	set_stack(&scene, LIST(START + 9));
	check_walk(&scene, STOP_ROOT, LIST(LEAF, START + 8));
}

/* The interrupted sp is at sp + 8, and its pc at sp + 16. */
static void define_trampoline(struct scene *scene, uint64_t function)
{
	struct frame_row row = { .return_register = RIP, .is_signal_frame = true };

	row.cfa = computed(RECOVER_IS_EXPRESSION, "\x77\x08\x06"); /* breg7 8; deref */
	row.registers[RSP] = computed(RECOVER_AT_EXPRESSION, "\x77\x08");
	row.registers[RIP] = computed(RECOVER_AT_EXPRESSION, "\x77\x10");
	define(scene, function, row);
}

/* One byte before OUTER is the trampoline, so a wrong lookup there cannot pass. */
TEST(an_interrupted_pc_is_looked_up_as_it_is)
{
	struct scene scene;

	set_scene(&scene, EM_X86_64);
	define_trampoline(&scene, MIDDLE);
	set_stack(&scene, LIST(MIDDLE + 1, JUNK, STACK + 40, OUTER, JUNK, START + 9));
	check_walk(&scene, STOP_ROOT, LIST(LEAF, MIDDLE + 1, OUTER, START + 8));
}

TEST(a_handler_on_another_stack_still_shows_what_it_interrupted)
{
	struct scene scene;

	set_scene(&scene, EM_X86_64);
	define_trampoline(&scene, MIDDLE);
	set_stack(&scene, LIST(MIDDLE + 1, JUNK, STACK - 0x1000, OUTER));
	check_walk(&scene, STOP_COPY_ENDED, LIST(LEAF, MIDDLE + 1, OUTER));
}

TEST(signal_frames_in_a_loop_end_at_the_limit)
{
	struct scene scene;

	set_scene(&scene, EM_X86_64);
	scene.capacity = 3;
	define_trampoline(&scene, LEAF);
	set_stack(&scene, LIST(JUNK, STACK, LEAF));
	check_walk(&scene, STOP_DEPTH_LIMIT, LIST(LEAF, LEAF, LEAF));
}

TEST(a_frame_based_on_a_third_register_gets_the_value_that_a_callee_saved)
{
	struct scene scene;

	set_scene(&scene, EM_X86_64);

	struct frame_row saves_rbx = row_from(&scene, RSP, 16);

	saves_rbx.registers[RBX] = saved_at(-16);
	define(&scene, LEAF, saves_rbx);
	define(&scene, OUTER, row_from(&scene, RBX, 16));
	register_set(&scene.registers, RBX, JUNK);
	set_stack(&scene, LIST(STACK + 32, MIDDLE + 9, OUTER + 9, JUNK, JUNK, START + 9));
	check_walk(&scene, STOP_ROOT, LIST(LEAF, MIDDLE + 8, OUTER + 8, START + 8));
}

TEST(a_frame_based_on_a_register_that_was_not_sampled_is_bad)
{
	static const uint32_t bases[] = { RBX, RBP, REGISTER_COUNT };

	for (size_t i = 0; i < COUNT_OF(bases); i++) {
		struct scene scene;

		set_scene(&scene, EM_X86_64);
		scene.registers.values[RBX] = scene.registers.values[RBP] = STACK + 8;
		define(&scene, MIDDLE, row_from(&scene, bases[i], 8));
		set_stack(&scene, LIST(MIDDLE + 9, START + 9));
		check_walk(&scene, STOP_BAD_FRAME, LIST(LEAF, MIDDLE + 8));
	}
}

/* After the pop, the slot that the row names is below the stack pointer, and not in the copy. */
TEST(a_register_popped_in_an_epilogue_is_taken_from_the_register)
{
	static const uint32_t popped[] = { RBP, RBX };

	for (size_t i = 0; i < COUNT_OF(popped); i++) {
		struct scene scene;

		set_scene(&scene, EM_X86_64);

		struct frame_row at_return = row_from(&scene, RSP, 8);

		at_return.registers[popped[i]] = saved_at(-16);
		define(&scene, LEAF, at_return);
		define(&scene, MIDDLE, row_from(&scene, popped[i], 16));
		register_set(&scene.registers, popped[i], STACK + 16);
		set_stack(&scene, LIST(MIDDLE + 9, JUNK, JUNK, START + 9));
		check_walk(&scene, STOP_ROOT, LIST(LEAF, MIDDLE + 8, START + 8));
	}
}

/* As in vfork, which pops its return address and so has no frame. */
TEST(a_return_address_can_be_in_a_register)
{
	struct scene scene;

	set_scene(&scene, EM_X86_64);

	struct frame_row row = row_from(&scene, RSP, 0);

	row.registers[RIP] =
		(struct register_rule){ .recovery = RECOVER_IN_REGISTER, .number = RBX };
	define(&scene, LEAF, row);
	register_set(&scene.registers, RBX, MIDDLE + 9);
	set_stack(&scene, LIST(START + 9));
	check_walk(&scene, STOP_ROOT, LIST(LEAF, MIDDLE + 8, START + 8));
}

TEST(an_expression_finds_a_realigned_frame_or_says_why_not)
{
	struct scene scene;

	set_scene(&scene, EM_X86_64);

	struct frame_row row = row_from(&scene, RSP, 0);

	row.cfa = computed(RECOVER_IS_EXPRESSION, "\x76\x78\x06"); /* breg6 -8; deref */
	define(&scene, LEAF, row);
	register_set(&scene.registers, RBP, STACK + 16);
	set_stack(&scene, LIST(JUNK, STACK + 32, JUNK, START + 9));
	check_walk(&scene, STOP_ROOT, LIST(LEAF, START + 8));
	set_stack(&scene, LIST(JUNK));
	check_walk(&scene, STOP_COPY_ENDED, LIST(LEAF));
	row.cfa = computed(RECOVER_IS_EXPRESSION, "\x22"); /* plus, with nothing to add */
	define(&scene, LEAF, row);
	set_stack(&scene, LIST(START + 9));
	check_walk(&scene, STOP_BAD_FRAME, LIST(LEAF));
}

TEST(a_cache_keeps_address_spaces_apart)
{
	struct rule_cache *cache = rule_cache_new();
	uint64_t addresses[MOST_FRAMES];
	struct scene first, second;

	set_scene(&first, EM_X86_64);
	set_scene(&second, EM_X86_64);
	rule_of(&first, LEAF)->kind = RULE_ROOT;
	rule_of(&second, LEAF)->kind = RULE_BINARY_MISSING;
	assert_int_equal(walk(&first, cache, 1, addresses).stop, STOP_ROOT);
	assert_int_equal(walk(&second, cache, 2, addresses).stop, STOP_BINARY_MISSING);
	assert_int_equal(walk(&first, cache, 1, addresses).stop, STOP_ROOT);
	rule_cache_free(cache);
}

/* The words are all return addresses, so a step that is wrongly recalled shows as a wrong frame. */
TEST(the_walk_before_changes_no_result)
{
	struct rule_cache *cache = rule_cache_new();
	uint64_t words[3 * MOST_FRAMES], addresses[MOST_FRAMES], expected[MOST_FRAMES];
	struct random random = { 1 };
	struct scene scenes[2];

	for (int32_t i = 0; i < 2; i++) {
		set_scene(&scenes[i], EM_X86_64);
		define(&scenes[i], MIDDLE, row_from(&scenes[i], RSP, 16 + 8 * i));
	}
	for (size_t i = 0; i < COUNT_OF(words); i++)
		words[i] = MIDDLE + 9;
	for (int turn = 0; turn < 2000; turn++) {
		const uint32_t which = random_below(&random, 8) == 0;
		struct scene *scene = &scenes[which];
		struct rule_cache *fresh = rule_cache_new();

		words[random_below(&random, COUNT_OF(words))] =
			(1 + random_below(&random, 3)) * LEAF + 9;
		set_stack(scene, words, COUNT_OF(words) - random_below(&random, 30));

		struct unwind_result truth = walk(scene, fresh, which + 1, expected);
		struct unwind_result result = walk(scene, cache, which + 1, addresses);

		assert_int_equal(result.stop, truth.stop);
		assert_int_equal(result.count, truth.count);
		assert_memory_equal(addresses, expected, truth.count * sizeof *expected);
		rule_cache_free(fresh);
	}
	array_free(&scenes[0].stack.bytes);
	array_free(&scenes[1].stack.bytes);
	rule_cache_free(cache);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(walks_frames_of_both_kinds_at_either_width_and_byte_order),
		cmocka_unit_test(gives_each_frames_stack_pointer),
		cmocka_unit_test(a_call_that_ends_a_function_belongs_to_that_function),
		cmocka_unit_test(a_frame_too_large_for_the_cache_keeps_the_frame_pointer),
		cmocka_unit_test(stops_where_the_copy_ends),
		cmocka_unit_test(keeps_the_frame_in_a_missing_binary_and_stops),
		cmocka_unit_test(leaves_out_a_return_address_that_is_not_code),
		cmocka_unit_test(stops_at_a_frame_pointer_that_leads_back_down),
		cmocka_unit_test(a_stack_that_just_fits_is_whole),
		cmocka_unit_test(a_null_or_planted_return_address_is_the_root),
		cmocka_unit_test(interrupted_code_has_no_caller_only_if_its_instructions_agree),
		cmocka_unit_test(a_known_entry_of_fibers_needs_no_return_address),
		cmocka_unit_test(generated_code_is_left_by_fp_only_if_that_is_its_own),
		cmocka_unit_test(the_result_of_clone_tells_the_child_from_the_parent),
		cmocka_unit_test(an_interrupted_pc_is_looked_up_as_it_is),
		cmocka_unit_test(a_handler_on_another_stack_still_shows_what_it_interrupted),
		cmocka_unit_test(signal_frames_in_a_loop_end_at_the_limit),
		cmocka_unit_test(
			a_frame_based_on_a_third_register_gets_the_value_that_a_callee_saved),
		cmocka_unit_test(a_frame_based_on_a_register_that_was_not_sampled_is_bad),
		cmocka_unit_test(a_register_popped_in_an_epilogue_is_taken_from_the_register),
		cmocka_unit_test(a_return_address_can_be_in_a_register),
		cmocka_unit_test(an_expression_finds_a_realigned_frame_or_says_why_not),
		cmocka_unit_test(a_cache_keeps_address_spaces_apart),
		cmocka_unit_test(the_walk_before_changes_no_result),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
