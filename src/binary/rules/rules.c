#include "binary/rules/rules.h"

#include "base/text.h"
#include "binary/rules/rule_sources.h"
#include "unwind/infer/x86_paths.h"

/* Most functions that are hit at all are hit at a few addresses this close. */
enum { X86_BLOCK_BITS = 10 };

enum { STRETCHES_KEPT = 32, LONG_SEARCH = 512 /* instructions */ };

#define NOT_INFERRED (MAP_ABSENT - 1)

/* Code with one inferred rule. */
struct stretch {
	uint64_t offset, size;
	uint32_t rule_number;
};

struct rules {
	struct known_rules known;
	struct map follows_call, starts_fiber; /* by offset */
	struct map inferred; /* by offset, the number of a distinct rule or NOT_INFERRED */
	struct stretch stretches[STRETCHES_KEPT];
	unsigned stretches_made;
	bool has_read_go_layout;
	struct go_layout go_layout;
};

/* For a binary whose image has an architecture. */
static struct rules *rules_of(struct binary *binary)
{
	if (!binary->rules) {
		binary->rules = allocate_zeroed(1, sizeof *binary->rules);
		binary->rules->known.block_bits =
			arch_has_link_register(binary->image->arch) ? 0 : X86_BLOCK_BITS;
	}
	return binary->rules;
}

/* Fails unless the binary has code there that plumb can unwind. */
static bool find_place(struct binary *binary, uint64_t offset, struct code_place *place)
{
	const struct image *image = image_of(binary);

	place->offset = offset;
	return image && image->arch &&
	       segments_address_of(&image->segments, offset, &place->address);
}

static const struct unwind_rule *decode(struct rules *rules, struct image *image, uint64_t offset)
{
	struct unwind_rule rule = { .kind = RULE_NOT_CODE };
	struct code_place place = { .offset = offset };
	struct rule_reach reach = { 0 };
	bool is_loaded = segments_address_of(&image->segments, offset, &place.address);

	if (is_loaded && arch_has_link_register(image->arch))
		link_rules_decode(image, place, &rule);
	else if (is_loaded)
		reach = x86_rules_decode(image, place, &rule);
	return known_rules_add(&rules->known, offset, reach, &rule);
}

const struct unwind_rule *rules_at(struct binary *binary, uint64_t offset)
{
	static const struct unwind_rule generated = { .kind = RULE_GENERATED_CODE };
	static const struct unwind_rule missing = { .kind = RULE_BINARY_MISSING };
	static const struct unwind_rule foreign = { .kind = RULE_NOT_CODE };
	struct image *image = image_of(binary);

	if (!image)
		return binary_is_a_runtimes(binary) ? &generated : &missing;
	if (!image->arch)
		return &foreign;

	const struct unwind_rule *known = known_rules_find(&rules_of(binary)->known, offset);

	return known ? known : decode(rules_of(binary), image, offset);
}

bool rules_follows_call(struct binary *binary, uint64_t offset)
{
	struct image *image = image_of(binary);
	struct code_place place;

	if (!find_place(binary, offset - 1, &place))
		return false;
	place = (struct code_place){ offset, place.address + 1 };

	uint32_t *answer = map_slot(&rules_of(binary)->follows_call, offset, 0);

	if (*answer == MAP_ABSENT)
		*answer = arch_has_link_register(image->arch)
				  ? link_rules_follows_call(image, place)
				  : x86_rules_follows_call(image, place);
	return *answer;
}

/* Unrolled assembly can have thousands of instructions between a sample and the return, and samples
 * at each of them. So a rule that took long to find is kept for all the code that it holds in. */
static uint32_t infer(struct rules *rules, struct image *image, struct code_place place,
		      bool after_call)
{
	struct unwind_rule rule;

	for (size_t i = 0; i < STRETCHES_KEPT && !after_call; i++)
		if (place.offset - rules->stretches[i].offset < rules->stretches[i].size)
			return rules->stretches[i].rule_number;
	if (!x86_rules_infer(image, place, after_call, &rule))
		return NOT_INFERRED;

	uint32_t number = intern(&rules->known.distinct, &rule, sizeof rule);

	if (!after_call && CODE_ALLOWANCE - image->reader.allowance > LONG_SEARCH) {
		uint64_t end = x86_paths_end_of_row(&image->reader, place.address, &rule.row);

		rules->stretches[rules->stretches_made++ % STRETCHES_KEPT] =
			(struct stretch){ place.offset, end - place.address, number };
	}
	return number;
}

const struct unwind_rule *rules_infer(struct binary *binary, uint64_t offset, bool after_call)
{
	struct image *image = image_of(binary);
	struct code_place place;

	if (!find_place(binary, offset, &place) || arch_has_link_register(image->arch))
		return NULL;

	uint32_t *number = map_slot(&rules_of(binary)->inferred, offset, after_call);

	if (*number == MAP_ABSENT)
		*number = infer(rules_of(binary), image, place, after_call);
	return *number == NOT_INFERRED
		       ? NULL
		       : rules_of(binary)->known.distinct.values.items[*number].bytes;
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

bool rules_starts_fiber(struct binary *binary, uint64_t offset)
{
	struct image *image = image_of(binary);
	struct code_place place;

	if (!find_place(binary, offset, &place))
		return false;

	uint32_t *answer = map_slot(&rules_of(binary)->starts_fiber, offset, 0);

	if (*answer == MAP_ABSENT)
		*answer = is_fiber_entry(image_symbol_at(image, place).name);
	return *answer;
}

uint64_t rules_function_start(struct binary *binary, uint64_t offset)
{
	struct code_place place;
	uint64_t start = find_place(binary, offset, &place)
				 ? x86_rules_function_start(binary->image, place)
				 : 0;

	return start ? offset - (place.address - start) : 0;
}

uint64_t rules_call_target(struct binary *binary, uint64_t offset)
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

struct go_layout rules_go_layout(struct binary *binary)
{
	struct image *image = image_of(binary);

	if (!image || !image->arch)
		return (struct go_layout){ 0 };
	if (!rules_of(binary)->has_read_go_layout)
		rules_of(binary)->go_layout = go_rules_layout(image);
	rules_of(binary)->has_read_go_layout = true;
	return rules_of(binary)->go_layout;
}

void rules_free(struct rules *rules)
{
	if (!rules)
		return;
	known_rules_free(&rules->known);
	map_free(&rules->follows_call);
	map_free(&rules->inferred);
	map_free(&rules->starts_fiber);
	free(rules);
}
