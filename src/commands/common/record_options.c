#include "commands/common/record_options.h"

#include "base/text.h"

#include <ctype.h>
#include <stddef.h>
#include <strings.h>
#include <unistd.h>

enum { HIGHEST_ZSTD_LEVEL = 22, LARGEST_RING = 1 << 30 };

bool option_set_frequency(void *member, const char *value, struct error *error)
{
	if (strcasecmp(value, "max") != 0)
		return option_set_count(member, value, error);
	*(uint64_t *)member = UINT64_MAX;
	return true;
}

/* A number of pages, or of bytes with a unit. */
bool option_set_ring_size(void *member, const char *value, struct error *error)
{
	static const char units[] = "BKMG";
	size_t page = (size_t)getpagesize(), *size = member;
	char *rest;
	double bytes = (double)strtoull(value, &rest, 10);
	const char *unit = *rest && !rest[1] ? strchr(units, toupper((unsigned char)*rest)) : NULL;

	bytes *= (double)(unit ? (size_t)1 << 10 * (unit - units) : page);
	if (!isdigit((unsigned char)*value) || (*rest && !unit) || bytes < 1 ||
	    bytes > LARGEST_RING)
		return fail(error, "'%s' is not a number of pages, or a size such as 4M, up to 1G",
			    value);
	for (*size = page; (double)*size < bytes;)
		*size *= 2;
	return true;
}

bool option_set_best_stacks(void *member, const char *value, struct error *error)
{
	struct stack_choice *choice = member;

	(void)value;
	(void)error;
	if (choice->method == STACKS_NONE)
		choice->method = STACKS_BPF_COPY;
	return true;
}

bool option_set_call_graph(void *member, const char *value, struct error *error)
{
	return stack_choice_parse(member, value, error);
}

static uint64_t branch_filter_named(const char *name)
{
	/* In the order of their bits. */
	static const char *const names[] = { "u",	  "k",	      "hv",	  "any",
					     "any_call",  "any_ret",  "ind_call", "abort_tx",
					     "in_tx",	  "no_tx",    "cond",	  "stack",
					     "ind_jmp",	  "call",     "no_flags", "no_cycles",
					     "save_type", "hw_index", "priv" };

	size_t bit = text_index_among(name, names, COUNT_OF(names));

	return bit < COUNT_OF(names) ? UINT64_C(1) << bit : 0;
}

static bool set_branch_filter(void *member, const char *value, struct error *error)
{
	char *copy = copy_string(value), *rest = copy;
	uint64_t *filter = member;
	bool parsed = true;

	for (const char *word; parsed && (word = text_next_item(&rest, ","));) {
		*filter |= branch_filter_named(word);
		parsed =
			branch_filter_named(word) ||
			fail(error,
			     "the branch filter '%s' is unknown or not supported\n"
			     "  There are any, any_call, any_ret, call, ind_call, ind_jmp, cond, stack, in_tx, no_tx,\n"
			     "  abort_tx, u, k, hv, no_flags, no_cycles, save_type, hw_index and priv.",
			     word);
	}
	free(copy);
	return parsed && (*filter || fail(error, "there is no branch filter in '%s'", value));
}

static bool set_compression(void *member, const char *value, struct error *error)
{
	uint64_t level = 1;

	if (value && (!text_to_u64(value, &level) || level > HIGHEST_ZSTD_LEVEL))
		return fail(error, "'%s' is not a level from 0 to %d", value, HIGHEST_ZSTD_LEVEL);
	*(uint32_t *)member = (uint32_t)level;
	return true;
}

static bool check_clock(void *member, const char *value, struct error *error)
{
	static const char *const names[] = { "1", "mono", "monotonic", "CLOCK_MONOTONIC" };

	(void)member;
	return text_index_among(value, names, COUNT_OF(names)) < COUNT_OF(names) ||
	       fail(error, "'%s' is not supported: plumb records with the monotonic clock", value);
}

#define AT(member) offsetof(struct record_settings, member)

const struct option_spec record_options[] = {
	{ 'F', "freq", VALUE_REQUIRED, "HZ", option_set_frequency, AT(sampling.frequency),
	  "samples a second, or max (default: 4000; each hit of a tracepoint)" },
	{ 'c', "count", VALUE_REQUIRED, "N", option_set_count, AT(sampling.period),
	  "take a sample every N events instead" },
	{ 'g', NULL, VALUE_NONE, NULL, option_set_best_stacks, AT(sampling.stacks.choice),
	  "record stacks, by the best method available" },
	{ 0, "call-graph", VALUE_REQUIRED, "METHOD", option_set_call_graph,
	  AT(sampling.stacks.choice),
	  "dwarf is -g, and dwarf,SIZE copies at most SIZE bytes of stack;\nfp[,DEPTH] follows frame pointers; lbr takes the CPU's record of calls" },
	{ 'b', "branch-any", VALUE_NONE, NULL, option_set_flag, AT(any_branch),
	  "record the branches taken before each sample" },
	{ 'j', "branch-filter", VALUE_REQUIRED, "LIST", set_branch_filter,
	  AT(sampling.branch_filter),
	  "only those of some kinds, such as any_call, any_ret, ind_call, cond,\nand in u or k; save_type adds each one's kind" },
	{ 0, "max-stack", VALUE_REQUIRED, "N", option_set_count, AT(sampling.stacks.max_stack),
	  "cut stacks after N frames" },
	{ 0, "no-unwind", VALUE_NONE, NULL, option_set_flag, AT(sampling.keeps_copies),
	  "store raw stack copies, and unwind when they are read" },
	{ 0, "off-cpu", VALUE_NONE, NULL, option_set_flag, AT(off_cpu),
	  "also record where threads are blocked, and for how long (implies -g)" },
	{ 0, "sample-cpu", VALUE_NONE, NULL, option_set_flag, AT(sampling.with_cpu),
	  "record each sample's CPU" },
	{ 'k', "clockid", VALUE_REQUIRED, "CLOCK", check_clock, 0,
	  "mono, which is the default and the only one" },
	{ 'T', "timestamp", VALUE_NONE, NULL, option_is_always_so, 0,
	  "record each sample's time (always on)" },
	{ 0, "sample-identifier", VALUE_NONE, NULL, option_is_always_so, 0,
	  "record each sample's event (always on)" },
	{ 0, "no-bpf-event", VALUE_NONE, NULL, option_is_always_so, 0,
	  "do not record the loading of BPF programs (always so)" },
	{ 's', "stat", VALUE_NONE, NULL, option_set_flag, AT(counts_threads),
	  "also store each thread's counts, for report -T" },
	{ 'i', "no-inherit", VALUE_NONE, NULL, option_set_flag, AT(sampling.no_inherit),
	  "leave out new threads and children" },
	{ 'z', "compression-level", VALUE_IF_ATTACHED, "N", set_compression, AT(compression_level),
	  "compress with zstd (default level: 1)" },
	{ 'm', "mmap-pages", VALUE_REQUIRED, "SIZE", option_set_ring_size, AT(sampling.ring_size),
	  "each CPU's ring, in pages or as 512K, 4M..." },
	{ 0, "buildid-dir", VALUE_REQUIRED, "DIR", option_set_text, AT(buildid_dir),
	  "the build-id cache" },
	{ 'N', "no-buildid-cache", VALUE_NONE, NULL, option_set_flag, AT(no_buildid_cache),
	  "keep no copies of the binaries" },
	{ 'v', "verbose", VALUE_NONE, NULL, option_set_flag, AT(verbose),
	  "print each event's attributes, as the kernel was last given them" },
	{ 0 },
};
