#include "testing.h"

#include "unwind/infer/run_ahead.h"

#include <elf.h>

enum { START = 0x1000, SP = 0x7000, FP = SP + 32, RETURN = 0x5555, CALLERS_FP = 0x8000 };

static size_t read_code(void *context, uint64_t address, uint8_t *bytes, size_t size)
{
	const struct literal *code = context;

	if (address - START >= code->size)
		return 0;
	size = size_min(size, code->size - (size_t)(address - START));
	memcpy(bytes, code->bytes + (address - START), size);
	return size;
}

/* The stack has a return address on top, and also one in a frame at FP. */
static void run(uint16_t machine, struct literal code, struct ahead *ahead)
{
	static const uint64_t words[] = { RETURN, 0, 0, 0, CALLERS_FP, RETURN + 1 };
	static const struct stack_copy stack = { SP,
						 { (const uint8_t *)words, .left = sizeof words },
						 .further = NULL };
	struct code_reader reader = { .arch = arch_of_elf(machine),
				      .context = &code,
				      .read = read_code };
	struct registers registers = { .pc = START };

	register_set(&registers, reader.arch->sp, SP);
	register_set(&registers, reader.arch->fp, FP);
	register_set(&registers, reader.arch->link, RETURN);
	run_ahead(&reader, &registers, &stack, (struct run_limits){ .instructions = 100 }, ahead);
	code_reader_free(&reader);
}

static uint64_t return_address(const struct ahead *ahead)
{
	uint64_t pc = 0, sp;

	if (ahead->outcome == AHEAD_MAKES_FRAME)
		ahead_read(ahead, ahead->registers.values[ahead->arch->fp] + 8, &pc);
	else if (ahead->outcome != AHEAD_UNCLEAR && ahead->outcome != AHEAD_CALLS)
		ahead_frameless_return(ahead, &pc, &sp);
	return pc;
}

TEST(code_shows_whether_it_has_a_frame_and_where_it_returns_to)
{
	static const struct {
		uint16_t machine;
		struct literal code;
		enum outcome outcome;
		bool has_left_frame;
		uint64_t returns_to;
	} cases[] = {
		{ EM_X86_64, LITERAL("\xc3"), AHEAD_RETURNS, false, RETURN },
		{ EM_X86_64, LITERAL("\xc9\xc3"), AHEAD_RETURNS, true, RETURN + 1 },
		{ EM_X86_64, LITERAL("\xff\xe0"), AHEAD_JUMPS_AWAY, false, RETURN },
		{ EM_X86_64, LITERAL("\xff\xd0\x90"), AHEAD_CALLS, false, 0 },
		/* pop %rax; 1: push $0; jg 1b; push %rax; push %rbp; mov %rsp,%rbp */
		{ EM_X86_64, LITERAL("\x58\x6a\x00\x7f\xfc\x50\x55\x48\x89\xe5"), AHEAD_MAKES_FRAME,
		  false, RETURN },
		/* pop %rax; and $-16,%rsp; push %rax; jmp *%r11 */
		{ EM_X86_64, LITERAL("\x58\x48\x83\xe4\xf0\x50\x41\xff\xe3"), AHEAD_JUMPS_AWAY,
		  false, RETURN },
		/* je 1f; call *%rax; int3; 1: ret */
		{ EM_X86_64, LITERAL("\x74\x03\xff\xd0\xcc\xc3"), AHEAD_RETURNS, false, RETURN },
		{ EM_X86_64, LITERAL("\xeb\xfe"), AHEAD_UNCLEAR, false, 0 },
		/* stp x29, x30, [sp, #-16]!; mov x29, sp */
		{ EM_AARCH64, LITERAL("\xfd\x7b\xbf\xa9\xfd\x03\x00\x91"), AHEAD_MAKES_FRAME, false,
		  RETURN },
		/* mov sp, x29; ldp x29, x30, [sp], #16; ret */
		{ EM_AARCH64, LITERAL("\xbf\x03\x00\x91\xfd\x7b\xc1\xa8\xc0\x03\x5f\xd6"),
		  AHEAD_RETURNS, true, RETURN + 1 },
	};
	struct ahead ahead;

	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		run(cases[i].machine, cases[i].code, &ahead);
		expect(ahead.outcome == cases[i].outcome &&
			       ahead.has_left_frame == cases[i].has_left_frame &&
			       return_address(&ahead) == cases[i].returns_to,
		       "case %zu", i);
	}
}

TEST(random_code_comes_to_an_end)
{
	struct random random = { 16 };
	uint8_t bytes[256];
	struct ahead ahead;

	for (int round = 0; round < 20000; round++) {
		random_fill(&random, bytes, sizeof bytes);
		run(round % 2 ? EM_X86_64 : EM_AARCH64,
		    (struct literal){ (char *)bytes, sizeof bytes }, &ahead);
		expect(ahead.outcome != AHEAD_ARRIVES, "round %d has no goal", round);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(code_shows_whether_it_has_a_frame_and_where_it_returns_to),
		cmocka_unit_test(random_code_comes_to_an_end),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
