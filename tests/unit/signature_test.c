#include "testing.h"

#include "syscalls/syscall_table.h"

static const char *const machines[] = { "x86_64", "i686",  "aarch64", "armv7l",
					"ppc",	  "ppc64", "ppc64le", "riscv64" };

TEST(every_argument_has_a_type_and_a_register)
{
	if (abi_names_absence())
		skip();
	for (size_t i = 0; i < COUNT_OF(machines); i++) {
		struct syscall_table table;
		size_t with_paths = 0;

		assert_true(syscall_table_init(&table, machines[i]));
		for (int number = 0; number < USUAL_SYSCALL_NUMBERS; number++) {
			const struct syscall_type *type =
				syscall_table_find(&table, ABI_NATIVE, number);

			with_paths += signature_find(&type->signature, ARGUMENT_PATH) != NULL;
			for (size_t j = 0; j < type->signature.count; j++) {
				const struct argument *argument = &type->signature.arguments[j];
				bool needs_constants = argument->type == ARGUMENT_CONSTANTS ||
						       argument->type == ARGUMENT_FLAGS_AHEAD;

				expect(needs_constants == (argument->constants != NULL) &&
					       argument->slot < SYSCALL_ARGUMENTS,
				       "%s of %s on %s", argument->name, type->name, machines[i]);
			}
		}
		assert_true(with_paths > 25);
		syscall_table_free(&table);
	}
}

TEST(finds_a_64_bit_argument_in_each_abi)
{
	static const struct {
		const char *machine;
		uint64_t registers[SYSCALL_ARGUMENTS];
	} cases[] = {
		{ "x86_64", { 3, 0, 1, 0x500000007 } },
		{ "i686", { 3, 0, 1, 7, 5 } },
		{ "armv7l", { 3, 0, 1, 99, 7, 5 } },
		{ "ppc", { 3, 0, 1, 99, 5, 7 } },
	};

	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		const struct abi *abi = abi_of_machine(cases[i].machine, ABI_NATIVE);
		struct signature signature;

		assert_true(signature_of("pread64", abi, &signature));
		expect(argument_value(&signature.arguments[3], abi, cases[i].registers) ==
			       0x500000007,
		       "%s", cases[i].machine);
	}
}

TEST(names_constants_as_each_architecture_numbers_them)
{
	static const struct {
		const char *machine, *set;
		uint32_t value;
		const char *text;
	} cases[] = {
		{ "x86_64", "open", 040001, "WRONLY|DIRECT" },
		{ "aarch64", "open", 040000, "RDONLY|DIRECTORY" },
		{ "ppc", "open", 0400002, "RDWR|DIRECT" },
		{ "x86_64", "open", 024210002, "RDWR|SYNC|TMPFILE" },
		{ "x86_64", "map", 0x4022, "PRIVATE|ANONYMOUS|NORESERVE" },
		{ "ppc", "map", 0x62, "PRIVATE|ANONYMOUS|NORESERVE" },
		{ "x86_64", "prot", 0, "NONE" },
		{ "x86_64", "prot", 0x101, "READ|0x100" },
		{ "x86_64", "futex", 128, "WAIT|PRIVATE_FLAG" },
		{ "x86_64", "signal", 40, "40" },
		{ "x86_64", "at", 0, "0" },
	};

	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		struct buffer text = { 0 };

		constants_add_text(&text, constants_named(cases[i].set),
				   abi_of_machine(cases[i].machine, ABI_NATIVE), cases[i].value);
		buffer_fill(&text, 0, 1);
		assert_string_equal((const char *)text.items, cases[i].text);
		array_free(&text);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_argument_has_a_type_and_a_register),
		cmocka_unit_test(finds_a_64_bit_argument_in_each_abi),
		cmocka_unit_test(names_constants_as_each_architecture_numbers_them),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
