#include "commands/common/record_options.h"

#include "base/clock.h"
#include "base/text.h"
#include "perfdata/register_names.h"

#include <ctype.h>
#include <stddef.h>
#include <strings.h>
#include <sys/utsname.h>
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

static bool set_ring_sizes(void *member, const char *value, struct error *error)
{
	struct sampling *sampling = member;
	char *first = copy_string(value), *second = strchr(first, ',');

	if (second)
		*second++ = '\0';

	bool parsed =
		((second && !*first) || option_set_ring_size(&sampling->ring_size, first, error)) &&
		(!second || option_set_ring_size(&sampling->trace.ring_size, second, error));

	free(first);
	return parsed;
}

static bool set_snapshot(void *member, const char *value, struct error *error)
{
	struct trace_choice *trace = member;
	char *end;

	trace->takes_snapshots = true;
	trace->takes_last_snapshot = value && *value == 'e';
	if (!value || !value[trace->takes_last_snapshot])
		return true;

	unsigned long long size = strtoull(value + trace->takes_last_snapshot, &end, 0);

	trace->snapshot_size = (size_t)size;
	return (!*end && size && size <= LARGEST_RING) ||
	       fail(error, "'%s' is not e, a number of bytes up to 1 GiB, or both", value);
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

bool option_set_branch_filter(void *member, const char *value, struct error *error)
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

static bool set_milliseconds(void *member, const char *value, struct error *error)
{
	char *rest;
	double ns = strtod(value, &rest) * (double)NS_PER_MS;

	if (rest == value || *rest || !(ns >= 0 && ns < 1e18))
		return fail(error, "'%s' is not a number of milliseconds", value);
	*(uint64_t *)member = (uint64_t)ns;
	return true;
}

static bool set_heap(void *member, const char *value, struct error *error)
{
	struct heap_choice *heap = member;

	heap->is_on = true;
	return !value ||
	       (text_to_u64(value, &heap->interval) && heap->interval &&
		heap->interval <= LARGEST_RING) ||
	       fail(error, "'%s' is not a number of bytes from 1 to %d", value, LARGEST_RING);
}

static bool set_clock(void *member, const char *value, struct error *error)
{
	static const struct {
		clockid_t clock;
		const char *short_name;
	} clocks[] = { { CLOCK_MONOTONIC, "mono" },
		       { CLOCK_MONOTONIC_RAW, "raw" },
		       { CLOCK_REALTIME, "real" },
		       { CLOCK_BOOTTIME, "boot" } };
	const char *name = strncasecmp(value, "CLOCK_", 6) == 0 ? value + 6 : value;
	uint64_t number = UINT64_MAX;

	text_to_u64(value, &number);
	for (size_t i = 0; i < COUNT_OF(clocks); i++) {
		*(clockid_t *)member = clocks[i].clock;
		if (number == (uint64_t)clocks[i].clock ||
		    strcasecmp(name, clocks[i].short_name) == 0 ||
		    strcasecmp(name, clock_name(clocks[i].clock)) == 0)
			return true;
	}
	return fail(error, "'%s' is not monotonic, monotonic_raw, boottime or realtime", value);
}

static bool set_registers(void *member, const char *value, struct error *error)
{
	char *copy = copy_string(value ? value : ""), *rest = copy;
	struct buffer names = { 0 };
	struct utsname host;
	uint64_t *mask = member, all = uname(&host) == 0 ? registers_of(host.machine) : 0;
	bool parsed = all;

	*mask = value ? 0 : all;
	for (const char *word; parsed && (word = text_next_item(&rest, ","));) {
		parsed = false;
		for (unsigned number = 0; !parsed && all >> number; number++) {
			parsed = (all >> number & 1) &&
				 strcasecmp(word, register_name(host.machine, number)) == 0;
			*mask |= (uint64_t)parsed << number;
		}
	}
	for (unsigned number = 0; all >> number; number++)
		if (all >> number & 1)
			buffer_format(&names, " %s", register_name(host.machine, number));
	if (!parsed)
		error_set(error, "'%s' is not a list of registers\n  available registers:%s",
			  value ? value : "", all ? buffer_text(&names) : " none");
	array_free(&names);
	free(copy);
	return parsed;
}

static bool set_synthesis(void *member, const char *value, struct error *error)
{
	enum { NO, TASK, MMAP, CGROUP, ALL };
	static const char *const words[] = { "no", "task", "mmap", "cgroup", "all" };
	char *copy = copy_string(value), *rest = copy;
	unsigned chosen = 0;

	for (const char *word; (word = text_next_item(&rest, ","));)
		chosen |= 1U << text_index_among(word, words, COUNT_OF(words));
	free(copy);
	*(struct synthesis_choice *)member =
		(struct synthesis_choice){ !(chosen & (1U << ALL | 1U << MMAP | 1U << TASK)),
					   !(chosen & (1U << ALL | 1U << MMAP)),
					   !(chosen & (1U << ALL | 1U << CGROUP)) };
	return !(chosen >> COUNT_OF(words)) ||
	       fail(error, "'%s' is not a list of no, task, mmap, cgroup and all", value);
}

/* Defines a setter that turns one of a sample's fields on or off. */
#define FIELD_SETTER(name, field)                                                                  \
	static bool name(void *member, const char *value, struct error *error)                     \
	{                                                                                          \
		(void)error;                                                                       \
		*(uint64_t *)member =                                                              \
			(*(uint64_t *)member & ~(uint64_t)(field)) | (value ? (field) : 0);        \
		return true;                                                                       \
	}

FIELD_SETTER(set_weight, PERF_SAMPLE_WEIGHT_STRUCT)
FIELD_SETTER(set_data_source, PERF_SAMPLE_DATA_SRC)
FIELD_SETTER(set_physical_address, PERF_SAMPLE_PHYS_ADDR)
FIELD_SETTER(set_data_page_size, PERF_SAMPLE_DATA_PAGE_SIZE)
FIELD_SETTER(set_code_page_size, PERF_SAMPLE_CODE_PAGE_SIZE)
FIELD_SETTER(set_transaction, PERF_SAMPLE_TRANSACTION)
FIELD_SETTER(set_raw, PERF_SAMPLE_RAW)
FIELD_SETTER(set_period, PERF_SAMPLE_PERIOD)
FIELD_SETTER(set_cgroup, PERF_SAMPLE_CGROUP)

static bool set_data_mappings(void *member, const char *value, struct error *error)
{
	struct record_settings *settings = member;

	settings->no_data_mappings = !value;
	return option_set_flag(&settings->sampling.with_data_mappings, value, error);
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
	{ 'j', "branch-filter", VALUE_REQUIRED, "LIST", option_set_branch_filter,
	  AT(sampling.branch_filter),
	  "only those of some kinds, such as any_call, any_ret, ind_call, cond,\nand in u or k; save_type adds each one's kind" },
	{ 0, "max-stack", VALUE_REQUIRED, "N", option_set_count, AT(sampling.stacks.max_stack),
	  "cut stacks after N frames" },
	{ 0, "no-unwind", VALUE_NONE, NULL, option_set_flag, AT(sampling.keeps_copies),
	  "store raw stack copies, and unwind when they are read" },
	{ 0, "ptrace", VALUE_NONE, NULL, option_set_flag, AT(uses_ptrace),
	  "stop threads to sample them, for whole stacks without privilege (implies -g;\nthe default where perf events are denied)" },
	{ 0, "off-cpu", VALUE_NONE, NULL, option_set_flag, AT(off_cpu),
	  "also record where threads are blocked, and for how long (implies -g)" },
	{ 0, "off-cpu-thresh", VALUE_REQUIRED, "MS", set_milliseconds, AT(shortest_kept_wait),
	  "add shorter waits up by stack, to save room (default: keep each)" },
	{ 0, "wakers", VALUE_NONE, NULL, option_set_flag, AT(sampling.with_wakers),
	  "also record the stack of whatever ends each wait (implies --off-cpu)" },
	{ 0, "heap", VALUE_IF_ATTACHED, "BYTES", set_heap, AT(heap),
	  "record where a command allocates, and what it has not freed by its end;\nwith BYTES, sample once in so many, and 1 takes every allocation" },
	{ 0, "switch-output-event", VALUE_REQUIRED, "EVENTS", option_add_text, AT(trigger_events),
	  "also record these, and start a new file when one comes, or at SIGUSR2" },
	{ 0, "command-lines", VALUE_NONE, NULL, option_set_flag, AT(with_command_lines),
	  "record each process's arguments, for the timeline" },
	{ 0, "sample-cpu", VALUE_NONE, NULL, option_set_flag, AT(sampling.with_cpu),
	  "record each sample's CPU" },
	{ 'k', "clockid", VALUE_REQUIRED, "CLOCK", set_clock, AT(sampling.clock),
	  "monotonic (default), monotonic_raw, boottime or realtime" },
	{ 0, "strict-freq", VALUE_NONE, NULL, option_set_flag, AT(sampling.is_strict),
	  "fail if the kernel does not allow the frequency" },
	{ 0, "user-callchains", VALUE_NONE, NULL, option_set_flag, AT(sampling.only_user_frames),
	  "leave the kernel's frames out of stacks" },
	{ 0, "kernel-callchains", VALUE_NONE, NULL, option_set_flag,
	  AT(sampling.only_kernel_frames), "leave all others out" },
	{ 'n', "no-samples", VALUE_NONE, NULL, option_set_flag, AT(no_samples),
	  "record only mappings, tasks and the counts of -s" },
	{ 0, "per-thread", VALUE_NONE, NULL, option_set_flag, AT(sampling.trace.is_per_thread),
	  "as --no-inherit, and a hardware trace has a ring for each thread" },
	{ 'S', "snapshot", VALUE_IF_ATTACHED, "[e][SIZE]", set_snapshot, AT(sampling.trace),
	  "store a hardware trace only at SIGUSR2, and with e at the end" },
	{ 'r', "realtime", VALUE_REQUIRED, "N", option_set_number, AT(priority),
	  "run the recorder at this real-time priority (default: 1, if allowed)" },
	{ 0, "no-buffering", VALUE_NONE, NULL, option_set_flag, AT(no_buffering),
	  "empty the rings every few milliseconds" },
	{ 'B', "no-buildid", VALUE_NONE, NULL, option_set_flag, AT(no_buildids),
	  "list no build ids in the header, and keep no copies of binaries" },
	{ 0, "buildid-all", VALUE_NONE, NULL, option_set_flag, AT(all_buildids),
	  "list and keep all binaries, also those without samples" },
	{ 0, "timestamp-boundary", VALUE_NONE, NULL, option_is_always_so, 0,
	  "store the times of the first and last sample (always on)" },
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
	{ 'm', "mmap-pages", VALUE_REQUIRED, "SIZE[,SIZE]", set_ring_sizes, AT(sampling),
	  "each CPU's ring, in pages or as 512K, 4M...; then that of a hardware trace" },
	{ 0, "buildid-dir", VALUE_REQUIRED, "DIR", option_set_text, AT(buildid_dir),
	  "the build-id cache" },
	{ 'N', "no-buildid-cache", VALUE_NONE, NULL, option_set_flag, AT(no_buildid_cache),
	  "keep no copies of the binaries" },
	{ 'v', "verbose", VALUE_NONE, NULL, option_set_flag, AT(verbose),
	  "print each event's attributes, as the kernel was last given them" },
	{ 0 },
};

const struct option_spec record_content_options[] = {
	{ 'd', "data", VALUE_NONE, NULL, option_set_flag, AT(with_data),
	  "record the address of each sample's data, its source, and data mappings" },
	{ 0, "data-mmap", VALUE_NONE, NULL, set_data_mappings, 0,
	  "record mappings that are not code (or --no-data-mmap, with -d)" },
	{ 0, "sample-mem-info", VALUE_NONE, NULL, set_data_source, AT(sampling.fields),
	  "record where each sample's data came from" },
	{ 0, "phys-data", VALUE_NONE, NULL, set_physical_address, AT(sampling.fields),
	  "record its physical address" },
	{ 0, "data-page-size", VALUE_NONE, NULL, set_data_page_size, AT(sampling.fields),
	  "record the size of its page" },
	{ 0, "code-page-size", VALUE_NONE, NULL, set_code_page_size, AT(sampling.fields),
	  "record the size of the code's page" },
	{ 'W', "weight", VALUE_NONE, NULL, set_weight, AT(sampling.fields),
	  "record each sample's cost, for events that have one" },
	{ 0, "transaction", VALUE_NONE, NULL, set_transaction, AT(sampling.fields),
	  "record why a memory transaction ended" },
	{ 'R', "raw-samples", VALUE_NONE, NULL, set_raw, AT(sampling.fields),
	  "record each event's raw data, as for tracepoints" },
	{ 'P', "period", VALUE_NONE, NULL, set_period, AT(sampling.fields),
	  "record each sample's period, also with -c" },
	{ 'I', "intr-regs", VALUE_IF_ATTACHED, "LIST", set_registers,
	  AT(sampling.interrupt_registers),
	  "record registers as the interrupt found them; ? lists them" },
	{ 0, "user-regs", VALUE_IF_ATTACHED, "LIST", set_registers, AT(sampling.user_registers),
	  "record those of user space" },
	{ 0, "running-time", VALUE_NONE, NULL, option_set_flag, AT(sampling.with_running_time),
	  "with :S, record for how long the counters have run" },
	{ 0, "switch-events", VALUE_NONE, NULL, option_set_flag, AT(sampling.with_switches),
	  "record when threads get and leave a CPU" },
	{ 0, "latency", VALUE_NONE, NULL, option_set_flag, AT(for_latency),
	  "the same, for report --latency" },
	{ 0, "namespaces", VALUE_NONE, NULL, option_set_flag, AT(sampling.with_namespaces),
	  "record each task's namespaces" },
	{ 0, "all-cgroups", VALUE_NONE, NULL, set_cgroup, AT(sampling.fields),
	  "record each sample's cgroup" },
	{ 0, "synth", VALUE_REQUIRED, "LIST", set_synthesis, AT(synthesis),
	  "what to record of all that is there already: no, task, mmap, cgroup or all" },
	{ 0 },
};

const struct option_spec record_other_options[] = {
	NEEDLESS(0, "aio", VALUE_IF_ATTACHED, "N", "unwound samples are small"),
	NEEDLESS(0, "threads", VALUE_IF_ATTACHED, "SPEC", "one thread writes one file"),
	NEEDLESS(0, "affinity", VALUE_REQUIRED, "MODE", "it leaves its own place to the kernel"),
	NEEDLESS(0, "mmap-flush", VALUE_REQUIRED, "SIZE", "it empties rings in batches"),
	NEEDLESS(0, "num-thread-synthesize", VALUE_REQUIRED, "N", "one thread reads /proc"),
	NEEDLESS(0, "proc-map-timeout", VALUE_REQUIRED, "MS",
		 "it reads all of a process's mappings"),
	NEEDLESS(0, "buildid-mmap", VALUE_NONE, NULL, "build ids are in both mappings and header"),
	NEEDLESS(0, "vmlinux", VALUE_REQUIRED, "FILE", "give it to the command that reads"),
	NEEDLESS(0, "debuginfod", VALUE_IF_ATTACHED, "URLS", "the command that reads asks"),
	LACKING(0, "group", "Put the events in braces: -e '{cycles,instructions}'"),
	LACKING(0, "setup-filter",
		"It has no filters in BPF. --filter takes those of tracepoints."),
	LACKING(0, "aux-sample",
		"--snapshot keeps the trace before a signal, and -b the branches before each sample."),
	{ 0 },
};
