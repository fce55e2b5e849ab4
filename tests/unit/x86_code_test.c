#include "testing.h"

#include "unwind/infer/x86_code.h"

#include <elf.h>
#include <string.h>

enum { START = 0x1000 };

static struct code_view view(uint16_t elf_machine, struct literal code)
{
	return (struct code_view){ arch_of_elf(elf_machine), START, (const uint8_t *)code.bytes,
				   code.size };
}

static bool ends_with_call(struct literal code, size_t size)
{
	struct code_view whole = view(EM_X86_64, code);

	return x86_ends_with_call(&whole, START + size);
}

TEST(knows_where_each_form_of_call_ends)
{
	static const struct literal calls[] = {
		LITERAL("\xe8\x10\x20\x00\x00"), /* call rel32 */
		LITERAL("\xff\xd0"), /* call *%rax */
		LITERAL("\x41\xff\xd4"), /* call *%r12 */
		LITERAL("\xff\x10"), /* call *(%rax) */
		LITERAL("\xff\x14\x24"), /* call *(%rsp) */
		LITERAL("\xff\x55\x08"), /* call *8(%rbp) */
		LITERAL("\xff\x54\x24\x08"), /* call *8(%rsp) */
		LITERAL("\xff\x15\x10\x20\x00\x00"), /* call *disp32(%rip) */
		LITERAL("\xff\x90\x10\x20\x00\x00"), /* call *disp32(%rax) */
		LITERAL("\xff\x14\xc5\x10\x20\x00\x00"), /* call *disp32(,%rax,8) */
		LITERAL("\xff\x94\x24\x10\x20\x00\x00"), /* call *disp32(%rsp) */
	};

	for (size_t i = 0; i < COUNT_OF(calls); i++)
		for (size_t size = 0; size <= calls[i].size + 2; size++)
			expect(ends_with_call(calls[i], size) == (size == calls[i].size),
			       "call %zu, after %zu bytes", i, size);
}

TEST(does_not_take_its_neighbours_for_calls)
{
	static const struct literal others[] = {
		LITERAL("\xe9\x10\x20\x00\x00"), /* jmp rel32 */
		LITERAL("\xff\xe0"), /* jmp *%rax */
		LITERAL("\xff\x25\x10\x20\x00\x00"), /* jmp *disp32(%rip) */
		LITERAL("\xff\x75\x08"), /* push 8(%rbp) */
		LITERAL("\xff\xc0"), /* inc %eax */
	};

	for (size_t i = 0; i < COUNT_OF(others); i++)
		expect(!ends_with_call(others[i], others[i].size), "instruction %zu", i);
}

TEST(knows_the_instructions_around_clone)
{
	struct code_view code = view(
		EM_X86_64,
		(struct literal)LITERAL("\x90\x0f\x05\x48\x85\xc0\x7c\x13\x74\x01\xc3\x31\xed"));

	for (uint64_t at = 0; at < code.size; at++)
		assert_int_equal(x86_is_in_clone(&code, START + at), at >= 1 && at <= 10);
}

static struct stub follow(const struct code_view *code, uint64_t offset, int32_t stack_size)
{
	struct stub stub;

	expect(x86_follow_stub(code, START + offset, &stub), "no stub at +%d", (int)offset);
	assert_int_equal(stub.stack_size, stack_size);
	return stub;
}

TEST(follows_a_lazy_stub_into_the_binder)
{
	struct code_view code = view(
		EM_X86_64, (struct literal)LITERAL("\xff\x35\x02\x30\x00\x00" /* 0: push GOT+8 */
						   "\xff\x25\x04\x30\x00\x00" /* 6: jmp *GOT+16 */
						   "\x0f\x1f\x40\x00"
						   "\xff\x25\x02\x30\x00\x00" /* 16: jmp *slot */
						   "\x68\x05\x00\x00\x00" /* 22: push $5 */
						   "\xe9\xe0\xff\xff\xff")); /* 27: jmp 0 */

	assert_int_equal(follow(&code, 16, 8).slot, START + 22 + 0x3002);
	assert_false(follow(&code, 16, 8).is_binder);
	assert_int_equal(follow(&code, 22, 8).relocation, 5);
	assert_int_equal(follow(&code, 27, 16).relocation, -1);
	assert_true(follow(&code, 0, 16).is_binder);
	assert_true(follow(&code, 6, 24).is_binder);
}

TEST(follows_stubs_with_branch_tracking)
{
	struct code_view code =
		view(EM_X86_64,
		     (struct literal)LITERAL(
			     "\xff\x35\x02\x30\x00\x00" /* 0: push GOT+8 */
			     "\xf2\xff\x25\x03\x30\x00\x00" /* 6: bnd jmp *GOT+16 */
			     "\x0f\x1f\x00"
			     "\xf3\x0f\x1e\xfa\x68\x02\x00\x00\x00" /* 16: endbr64; push $2 */
			     "\xf2\xe9\xe1\xff\xff\xff\x90" /* 25: bnd jmp 0 */
			     "\xf3\x0f\x1e\xfa\xf2\xff\x25\xf0\xff\xff\xff")); /* 32: endbr64; bnd
										  jmp *slot */

	assert_int_equal(follow(&code, 32, 8).slot, START + 43 - 16);
	assert_int_equal(follow(&code, 16, 8).relocation, 2);
	assert_true(follow(&code, 25, 16).is_binder);
	assert_true(follow(&code, 6, 24).is_binder);
}

TEST(follows_32_bit_stubs)
{
	struct code_view code =
		view(EM_386,
		     (struct literal)LITERAL("\xff\xb3\x04\x00\x00\x00" /* 0: push 4(%ebx) */
					     "\xff\xa3\x08\x00\x00\x00" /* 6: jmp *8(%ebx) */
					     "\x00\x00\x00\x00"
					     "\xff\xa3\x0c\x00\x00\x00" /* 16: jmp *12(%ebx) */
					     "\x68\x18\x00\x00\x00" /* 22: push $24, the offset of
								       the fourth relocation */
					     "\xe9\xe0\xff\xff\xff" /* 27: jmp 0 */
					     "\xff\x25\x10\xc0\x04\x08")); /* 32: jmp *0x804c010 */

	assert_int_equal(follow(&code, 16, 4).slot, 12);
	assert_true(follow(&code, 16, 4).slot_is_from_got);
	assert_int_equal(follow(&code, 22, 4).relocation, 3);
	assert_true(follow(&code, 6, 12).is_binder);
	assert_int_equal(follow(&code, 32, 4).slot, 0x804c010);
	assert_false(follow(&code, 32, 4).slot_is_from_got);
}

TEST(other_code_is_no_stub)
{
	static const struct literal others[] = {
		LITERAL("\x55\x48\x89\xe5"), /* push %rbp; mov %rsp,%rbp */
		LITERAL("\xe9\xfb\xff\xff\xff"), /* a jump to itself */
		LITERAL("\xe9\x00\x00\x00\x70"), /* a jump far out of the view */
	};

	for (size_t i = 0; i < COUNT_OF(others); i++) {
		struct code_view code = view(EM_X86_64, others[i]);
		struct stub stub;

		expect(!x86_follow_stub(&code, START, &stub), "code %zu", i);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(knows_where_each_form_of_call_ends),
		cmocka_unit_test(does_not_take_its_neighbours_for_calls),
		cmocka_unit_test(knows_the_instructions_around_clone),
		cmocka_unit_test(follows_a_lazy_stub_into_the_binder),
		cmocka_unit_test(follows_stubs_with_branch_tracking),
		cmocka_unit_test(follows_32_bit_stubs),
		cmocka_unit_test(other_code_is_no_stub),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
