#include "testing.h"

#include "unwind/walk/chain.h"

#include <linux/perf_event.h>

enum { PC = 0x1000, CALLER = 0x2000, OUTER = 0x3000, STALE = 0x4000, MOST_ENTRIES = 4 };

static const struct unwind_rule *the_rule(void *rule, uint64_t address)
{
	(void)address;
	return rule;
}

struct place {
	const char *name;
	int32_t frame_size;
	enum recovery link;
	bool needs_caller;
	uint64_t from_kernel[MOST_ENTRIES]; /* it ends at the first 0 */
};

static void check(const struct place *place, uint64_t known_syscaller)
{
	const struct arch *arch = arch_of_machine("ppc", PERF_SAMPLE_REGS_ABI_32);
	struct unwind_rule rule = { .kind = RULE_FROM_ROW };
	struct address_space space = { .version = 1, .context = &rule, .find_rule = the_rule };
	struct chained_code code = { rule_cache_new(), arch, &space, false };
	uint64_t entries[MOST_ENTRIES];
	struct chain chain = { entries, 0, STOP_UNKNOWN };

	frame_row_of_frameless_code(&rule.row, arch, place->frame_size);
	rule.row.registers[arch->link].recovery = place->link;
	for (; chain.count < MOST_ENTRIES && place->from_kernel[chain.count]; chain.count++)
		entries[chain.count] = place->from_kernel[chain.count];
	chain_fix_up(&code, &chain, 0, known_syscaller);
	if (place->needs_caller && !known_syscaller)
		expect(chain.count == 1 && chain.stop == STOP_NO_FRAME_POINTER, "%s", place->name);
	else
		expect(chain.count == 3 && entries[1] == CALLER && entries[2] == OUTER, "%s",
		       place->name);
	rule_cache_free(code.cache);
}

TEST(a_powerpc_chain_is_true_or_cut_all_through_a_function)
{
	static const struct place places[] = {
		{ "entry", 0, RECOVER_SAME, false, { PC, CALLER, OUTER } },
		{ "new frame", 16, RECOVER_SAME, false, { PC, CALLER, STALE, OUTER } },
		{ "link in r0", 16, RECOVER_IN_REGISTER, true, { PC, STALE, STALE + 4, OUTER } },
		{ "body", 16, RECOVER_AT_OFFSET, false, { PC, STALE, CALLER, OUTER } },
		{ "frame gone", 0, RECOVER_AT_OFFSET, true, { PC, STALE, OUTER } },
	};

	for (size_t i = 0; i < COUNT_OF(places); i++) {
		check(&places[i], 0);
		check(&places[i], CALLER);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_powerpc_chain_is_true_or_cut_all_through_a_function),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
