#include "testing.h"

#include "base/buffer.h"
#include "unwind/infer/x86_paths.h"

#include <elf.h>

enum { START = 0x1000, RBX = 3, RBP = 6, RSP = 7, R12 = 12 };

/* An instruction, and the CFA when it is about to run. */
struct step {
	struct literal instruction;
	int base; /* 0 if the code must give no answer, and -1 if any will do */
	int32_t offset;
};

static size_t read_code(void *context, uint64_t address, uint8_t *bytes, size_t size)
{
	const struct buffer *code = context;

	if (address - START >= code->count)
		return 0;
	size = size_min(size, code->count - (size_t)(address - START));
	memcpy(bytes, code->items + (address - START), size);
	return size;
}

static void expect_frames(const struct step *steps, size_t count, bool knows_function)
{
	struct buffer code = { 0 };
	struct code_reader reader = { .arch = arch_of_elf(EM_X86_64),
				      .context = &code,
				      .read = read_code };
	struct x86_question question = { .pc = START, .may_search = true };

	for (size_t i = 0; i < count; i++)
		buffer_add(&code, steps[i].instruction.bytes, steps[i].instruction.size);
	question.start = knows_function ? START : 0;
	question.end = knows_function ? START + code.count : 0;
	for (size_t i = 0; i < count; question.pc += steps[i++].instruction.size) {
		struct frame_row row;

		code_reader_allow(&reader);

		bool found = x86_paths_find_row(&reader, question, &row);

		expect(steps[i].base < 0 || found == (steps[i].base > 0), "an answer at %zu", i);
		expect(steps[i].base <= 0 || ((int)row.cfa_register == steps[i].base &&
					      row.cfa.number == steps[i].offset),
		       "r%u%+d at %zu", row.cfa_register, row.cfa.number, i);
		question.after_call = code_reader_decode(&reader, question.pc).flow == FLOW_CALL;
	}
	code_reader_free(&reader);
	array_free(&code);
}

TEST(a_row_holds_along_branches_until_a_register_that_it_uses_changes)
{
	static const char bytes[] = "\x48\xff\xc8" /* dec %rax */
				    "\x74\x03" /* je 1f */
				    "\xeb\xf9" /* jmp to the start */
				    "\x90" /* padding */
				    "\x31\xc9" /* 1: xor %ecx,%ecx */
				    "\x31\xdb" /* xor %ebx,%ebx */
				    "\xeb\xf2" /* jmp to the start */
				    "\x31\xc0\xc3"; /* another function */
	struct buffer code = { 0 };
	struct code_reader reader = { .arch = arch_of_elf(EM_X86_64),
				      .context = &code,
				      .read = read_code };
	struct frame_row row;

	buffer_add(&code, bytes, sizeof bytes - 1);
	code_reader_allow(&reader);
	frame_row_of_frameless_code(&row, reader.arch, 16);
	expect(x86_paths_end_of_row(&reader, START, &row) == START + 10, "rbx is the caller's");
	row.registers[RBX] = (struct register_rule){ .recovery = RECOVER_AT_OFFSET, .number = -16 };
	expect(x86_paths_end_of_row(&reader, START, &row) == START + 14, "rbx is saved");
	code_reader_free(&reader);
	array_free(&code);
}

TEST(knows_the_frame_at_each_step_of_a_java_method)
{
	static const struct step steps[] = {
		{ LITERAL("\x89\x84\x24\x00\xc0\xfe\xff"), RSP, 8 }, /* mov %eax,-N(%rsp) */
		{ LITERAL("\x55"), RSP, 8 }, /* push %rbp */
		{ LITERAL("\x48\x83\xec\x20"), RSP, 16 }, /* sub $32,%rsp */
		{ LITERAL("\xff\xd0"), RSP, 48 }, /* call *%rax */
		{ LITERAL("\x48\x83\xc4\x20"), RSP, 48 }, /* add $32,%rsp */
		{ LITERAL("\x5d"), RSP, 16 }, /* pop %rbp */
		{ LITERAL("\x49\x3b\xa7\x40\x03\x00\x00"), RSP, 8 }, /* cmp N(%r15),%rsp */
		{ LITERAL("\x0f\x87\x01\x00\x00\x00"), RSP, 8 }, /* ja */
		{ LITERAL("\xc3"), RSP, 8 }, /* ret */
	};

	expect_frames(steps, COUNT_OF(steps), false);
}

TEST(an_aligned_frame_is_found_by_the_register_that_keeps_sp)
{
	static const struct step steps[] = {
		{ LITERAL("\x55"), RSP, 8 }, /* push %rbp */
		{ LITERAL("\x48\x89\xe5"), RSP, 16 }, /* mov %rsp,%rbp */
		{ LITERAL("\x48\x83\xe4\xe0"), RBP, 16 }, /* and $-32,%rsp */
		{ LITERAL("\xc5\xfd\x7f\x24\x24"), RBP, 16 }, /* vmovdqa %ymm4,(%rsp) */
		{ LITERAL("\xc9"), RBP, 16 }, /* leave */
		{ LITERAL("\xff\x25\x00\x10\x00\x00"), RSP, 8 }, /* jmp *N(%rip) */
	};

	expect_frames(steps, COUNT_OF(steps), false);
}

TEST(a_loop_that_moves_sp_gives_no_answer)
{
	static const struct step steps[] = {
		{ LITERAL("\x48\x81\xec\x00\x10\x00\x00"), 0, 0 }, /* sub $4096,%rsp */
		{ LITERAL("\x4c\x39\xdc"), 0, 0 }, /* cmp %r11,%rsp */
		{ LITERAL("\x75\xf4"), 0, 0 }, /* jne to the start */
		{ LITERAL("\x48\x81\xc4\x00\x80\x00\x00"), RSP, 0x8008 }, /* add $32768,%rsp */
		{ LITERAL("\xc3"), RSP, 8 }, /* ret */
	};

	expect_frames(steps, COUNT_OF(steps), false);
}

TEST(the_function_after_a_call_that_never_returns_is_not_taken_for_its_rest)
{
	static const struct step steps[] = {
		{ LITERAL("\x53"), -1, 0 }, /* push %rbx */
		{ LITERAL("\x48\x83\xec\x10"), 0, 0 }, /* sub $16,%rsp */
		{ LITERAL("\xff\xd0"), 0, 0 }, /* call *%rax */
		{ LITERAL("\x55"), RSP, 32 }, /* the next function's push %rbp */
		{ LITERAL("\xff\xd0"), RSP, 16 }, /* call *%rax */
		{ LITERAL("\x5d"), RSP, 16 }, /* pop %rbp */
		{ LITERAL("\xc3"), RSP, 8 }, /* ret */
	};

	expect_frames(steps, COUNT_OF(steps), false);
}

TEST(a_switch_of_contexts_has_its_own_caller_until_sp_changes)
{
	static const struct step steps[] = {
		{ LITERAL("\x53"), RSP, 8 }, /* push %rbx */
		{ LITERAL("\x48\x89\xfc"), RSP, 16 }, /* mov %rdi,%rsp */
		{ LITERAL("\x5b"), RSP, 16 }, /* pop %rbx */
		{ LITERAL("\x41\x58"), RSP, 8 }, /* pop %r8 */
		{ LITERAL("\x41\xff\xe0"), 0, 0 }, /* jmp *%r8 */
	};

	expect_frames(steps, COUNT_OF(steps), true);
}

TEST(a_jump_through_a_table_is_no_return)
{
	static const struct step steps[] = {
		{ LITERAL("\x5b"), 0, 0 }, /* pop %rbx */
		{ LITERAL("\x41\xff\x24\xda"), 0, 0 }, /* jmp *(%r10,%rbx,8) */
		{ LITERAL("\x4c\x89\xe4"), R12, 8 }, /* mov %r12,%rsp */
		{ LITERAL("\xc3"), RSP, 8 }, /* ret */
	};

	expect_frames(steps, COUNT_OF(steps), false);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_row_holds_along_branches_until_a_register_that_it_uses_changes),
		cmocka_unit_test(knows_the_frame_at_each_step_of_a_java_method),
		cmocka_unit_test(an_aligned_frame_is_found_by_the_register_that_keeps_sp),
		cmocka_unit_test(a_loop_that_moves_sp_gives_no_answer),
		cmocka_unit_test(
			the_function_after_a_call_that_never_returns_is_not_taken_for_its_rest),
		cmocka_unit_test(a_switch_of_contexts_has_its_own_caller_until_sp_changes),
		cmocka_unit_test(a_jump_through_a_table_is_no_return),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
