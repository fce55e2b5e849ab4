#include "testing.h"

#include "binary/rules/known_rules.h"

enum { CODE_SIZE = 5000, LONGEST_ROW = 700 };

/* Rows of random lengths. Each byte's rule has its row's start as the CFA's offset. */
static void make_rows(struct random *random, struct rule_reach reach[CODE_SIZE])
{
	for (size_t start = 0, size; start < CODE_SIZE; start += size) {
		size = size_min(1 + random_below(random, 1 + random_below(random, LONGEST_ROW)),
				CODE_SIZE - start);
		for (size_t i = 0; i < size; i++)
			reach[start + i] = (struct rule_reach){ i, size - 1 - i };
	}
}

TEST(a_rule_is_found_within_its_reach_and_nowhere_else)
{
	static struct rule_reach reach[CODE_SIZE];
	struct random random = { 1 };

	for (unsigned bits = 0; bits <= 16; bits += 2) {
		struct known_rules known = { .block_bits = bits };
		size_t added = 0;

		make_rows(&random, reach);
		for (int turn = 0; turn < 4 * CODE_SIZE; turn++) {
			uint32_t offset = random_below(&random, CODE_SIZE);
			struct unwind_rule truth = { .cfa_offset = (int32_t)(offset -
									     reach[offset].below) };
			const struct unwind_rule *rule = known_rules_find(&known, offset);

			added += !rule;
			if (!rule)
				rule = known_rules_add(&known, offset, reach[offset], &truth);
			expect(rule->cfa_offset == truth.cfa_offset, "%u bits, at %u", bits,
			       offset);
		}
		expect(added <= known.distinct.values.count + (CODE_SIZE >> bits),
		       "with %u bits, %zu were added", bits, added);
		known_rules_free(&known);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_rule_is_found_within_its_reach_and_nowhere_else),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
