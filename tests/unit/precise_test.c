/* Each synthetic function is 0x100 bytes long. A call at offset 0xN0 in one names function N, and
 * one at offset 0 goes through a register. */
#include "testing.h"

#include "unwind/walk/precise.h"

#include <string.h>

enum { LEAF = 0x100, OTHER = 0x200, CALLER = 0x300, MAIN = 0x400, MOST_FRAMES = 4 };
enum { TO_LEAF = 0x10, TO_OTHER = 0x20, TO_CALLER = 0x30, INSIDE = 5 };

static uint64_t function_start(void *context, uint64_t address)
{
	(void)context;
	return address & ~UINT64_C(0xff);
}

static uint64_t call_target(void *context, uint64_t return_address)
{
	(void)context;
	return ((return_address - 1) & 0xf0) << 4;
}

static bool follows_call(void *context, uint64_t address)
{
	(void)context;
	return address % 0x10 == 1;
}

/* Each list ends at its first 0. */
struct skid {
	const char *name;
	bool has_own_sp;
	uint64_t precise[MOST_FRAMES], later[MOST_FRAMES], result[MOST_FRAMES];
	enum stop_reason stop;
};

static struct chain chain_of(uint64_t *addresses)
{
	struct chain chain = { addresses, 0, STOP_ROOT };

	while (chain.count < MOST_FRAMES && addresses[chain.count])
		chain.count++;
	return chain;
}

TEST(a_precise_address_gets_its_true_callers_or_none)
{
	const struct address_space space = { .function_start = function_start,
					     .call_target = call_target,
					     .follows_call = follows_call };
	struct skid skids[] = {
		{ "IBS, in one function but with another sp",
		  false,
		  { LEAF + INSIDE, OTHER + INSIDE },
		  { LEAF + 9, CALLER + TO_LEAF, MAIN + TO_CALLER },
		  { LEAF + INSIDE, CALLER + TO_LEAF, MAIN + TO_CALLER },
		  STOP_ROOT },
		{ "IBS, after a call",
		  false,
		  { CALLER + INSIDE, CALLER + TO_LEAF },
		  { LEAF + 9, CALLER + TO_LEAF, MAIN + TO_CALLER },
		  { CALLER + INSIDE, MAIN + TO_CALLER },
		  STOP_ROOT },
		{ "IBS, after a return",
		  false,
		  { LEAF + INSIDE, MAIN + TO_CALLER },
		  { CALLER + 9, MAIN + TO_CALLER },
		  { LEAF + INSIDE },
		  STOP_SKID },
		{ "IBS, with a word that could be any call's",
		  false,
		  { LEAF + INSIDE, MAIN },
		  { CALLER + 9, MAIN },
		  { LEAF + INSIDE },
		  STOP_SKID },
		{ "PEBS, after a return",
		  true,
		  { LEAF + INSIDE, CALLER, MAIN + TO_CALLER },
		  { CALLER + 9, MAIN + TO_CALLER },
		  { LEAF + INSIDE, CALLER, MAIN + TO_CALLER },
		  STOP_ROOT },
		{ "PEBS, after a return and another call",
		  true,
		  { LEAF + INSIDE, CALLER + TO_OTHER, MAIN },
		  { OTHER + 9, CALLER + TO_OTHER, MAIN },
		  { LEAF + INSIDE },
		  STOP_SKID },
	};

	for (struct skid *skid = skids; skid < skids + COUNT_OF(skids); skid++) {
		struct chain precise = chain_of(skid->precise), later = chain_of(skid->later);

		precise_reconcile(&space, &precise, &later, skid->has_own_sp, MOST_FRAMES);
		expect(precise.stop == skid->stop &&
			       precise.count == chain_of(skid->result).count &&
			       !memcmp(skid->precise, skid->result,
				       precise.count * sizeof(uint64_t)),
		       "%s", skid->name);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_precise_address_gets_its_true_callers_or_none),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
