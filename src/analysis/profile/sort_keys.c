#include "analysis/profile/sort_keys.h"

#include "analysis/profile/frame_names.h"
#include "analysis/profile/memory_keys.h"
#include "base/clock.h"
#include "binary/symbols/symbols.h"
#include "perfdata/sample_words.h"
#include "perfdata/tracing_data.h"

#include <inttypes.h>

#define DIGITS "0123456789"

static int compare_numbers(union sort_value a, union sort_value b)
{
	return COMPARE(a.number, b.number);
}

static union sort_value get_comm(const struct sort_input *input)
{
	return sort_value_of_text(input->resolved->thread->comm);
}

static union sort_value get_thread(const struct sort_input *input)
{
	return sort_value_of_thread(input->resolved->thread);
}

static union sort_value get_main_thread(const struct sort_input *input)
{
	int32_t pid = input->resolved->thread->pid;

	return sort_value_of_thread(machine_thread(input->machine, pid, pid));
}

static int compare_threads(union sort_value a, union sort_value b)
{
	return COMPARE(a.thread->tid, b.thread->tid);
}

static void print_thread(struct buffer *out, union sort_value value)
{
	buffer_format(out, "%7d:%s", value.thread->tid, value.thread->comm);
}

static union sort_value get_cpu(const struct sort_input *input)
{
	return (union sort_value){ (uint32_t)input->resolved->sample.cpu };
}

static void print_cpu(struct buffer *out, union sort_value value)
{
	buffer_format(out, "%.3d", (int32_t)value.number);
}

static union sort_value get_time(const struct sort_input *input)
{
	return (union sort_value){ input->resolved->sample.time / input->time_quantum *
				   input->time_quantum };
}

static void print_exact_time(struct buffer *out, union sort_value value)
{
	buffer_format(out, "%" PRIu64 ".%09" PRIu64, value.number / NS_PER_SECOND,
		      value.number % NS_PER_SECOND);
}

static void print_time(struct buffer *out, union sort_value value)
{
	buffer_format(out, "%" PRIu64 ".%06" PRIu64, value.number / NS_PER_SECOND,
		      value.number % NS_PER_SECOND / 1000);
}

static union sort_value get_comm_without_digits(const struct sort_input *input)
{
	struct buffer text = { 0 };

	for (const char *rest = input->resolved->thread->comm; *rest;
	     rest += strspn(rest, DIGITS)) {
		size_t length = strcspn(rest, DIGITS);

		buffer_format(&text, "%.*s%s", (int)length, rest, rest[length] ? "<N>" : "");
		rest += length;
	}
	return sort_value_of_buffer(input, &text);
}

static union sort_value get_parent(const struct sort_input *input)
{
	return sort_value_of_text(
		intern_text(&input->machine->comms, input->parent ? input->parent : "[other]"));
}

static union sort_value get_socket(const struct sort_input *input)
{
	const struct cpu_topology *topology = &input->machine->recording->topology;
	uint32_t cpu = (uint32_t)input->resolved->sample.cpu;

	return (union sort_value){ (
		uint32_t)(cpu < topology->by_cpu.count ? topology->by_cpu.items[cpu].socket : -1) };
}

static union sort_value get_parallelism(const struct sort_input *input)
{
	return (union sort_value){ input->resolved->parallelism };
}

static union sort_value get_cause(const struct sort_input *input)
{
	return sort_value_of_text(wait_cause_name(input->resolved->wait.cause));
}

static void print_parallelism(struct buffer *out, union sort_value value)
{
	buffer_add_decimal(out, value.number, strlen("Parallelism"));
}

static void print_number(struct buffer *out, union sort_value value)
{
	buffer_add_decimal(out, value.number, 0);
}

static union sort_value get_address(const struct sort_input *input)
{
	return (union sort_value){ input->resolved->sample.ip };
}

static void print_address(struct buffer *out, union sort_value value)
{
	buffer_format(out, "%#" PRIx64, value.number);
}

static struct sample_extras extras_of(const struct sort_input *input)
{
	return sample_extras(&input->resolved->sample, input->resolved->stored_as);
}

static union sort_value get_cost(const struct sort_input *input)
{
	return (union sort_value){ extras_of(input).costs[input->key->measure - MEASURE_WEIGHT1] };
}

static union sort_value get_cgroup(const struct sort_input *input)
{
	const char *path = machine_cgroup(input->machine, extras_of(input).cgroup);

	return sort_value_of_text(path ? path : "N/A");
}

static union sort_value get_cgroup_namespace(const struct sort_input *input)
{
	const char *name = input->resolved->thread->cgroup_namespace;

	return sort_value_of_text(name ? name : "0/0x0");
}

static union sort_value get_code_page_size(const struct sort_input *input)
{
	return (union sort_value){ extras_of(input).code_page_size };
}

static void print_page_size(struct buffer *out, union sort_value value)
{
	sample_words_add_page_size(out, value.number);
}

static union sort_value get_transaction(const struct sort_input *input)
{
	return (union sort_value){ extras_of(input).transaction };
}

static void print_transaction(struct buffer *out, union sort_value value)
{
	sample_words_add_transaction(out, value.number);
}

const struct tracepoint_field *sort_key_field_in(const struct sort_key *key,
						 const struct recording *recording,
						 const struct event *event)
{
	const char *dot = strrchr(key->name, '.');
	size_t length = dot ? (size_t)(dot - key->name) : 0, own = strlen(event->name);

	if (length > own || strncmp(key->name, event->name + own - length, length) != 0)
		return NULL;
	return tracepoint_find_field(tracing_data_format_of(recording, event),
				     dot ? dot + 1 : key->name);
}

static union sort_value get_field(const struct sort_input *input)
{
	const struct sample *sample = &input->resolved->sample;
	const struct tracepoint_field *field =
		sort_key_field_in(input->key, input->machine->recording, sample->event);
	struct arena arena = { 0 };
	const char *string =
		field && field->is_text ? tracepoint_field_text(field, sample->raw, &arena) : NULL;
	struct buffer text = { 0 };
	uint64_t number;
	int64_t integer;

	if (string)
		buffer_add_text(&text, string);
	else if (field && field->is_signed &&
		 tracepoint_field_signed(field, sample->raw, 0, &integer))
		buffer_format(&text, "%" PRId64, integer);
	else if (field && tracepoint_field_unsigned(field, sample->raw, 0, &number))
		buffer_format(&text, field->is_pointer ? "%#" PRIx64 : "%" PRIu64, number);
	else
		buffer_add_text(&text, "N/A");
	arena_free(&arena);
	return sort_value_of_buffer(input, &text);
}

struct sort_key sort_key_of_field(const char *name)
{
	return (struct sort_key){ name,
				  strrchr(name, '.') ? strrchr(name, '.') + 1 : name,
				  "",
				  ABOUT_SAMPLE,
				  .get = get_field,
				  .is_field = true };
}

static void describe_symbol_size(struct buffer *out, const struct location *location,
				 const struct frame *frame)
{
	uint64_t size = location->binary && location->kind == FRAME_NATIVE
				? symbols_at(location->binary, location->offset).size
				: 0;

	(void)frame;
	if (size)
		buffer_add_decimal(out, size, strlen("Symbol size"));
	else
		buffer_add_text(out, "    unknown");
}

static void describe_dso_size(struct buffer *out, const struct location *location,
			      const struct frame *frame)
{
	(void)frame;
	if (location->binary)
		buffer_add_decimal(out, location->binary->origin.size, strlen("DSO size"));
	else
		buffer_add_text(out, " unknown");
}

static void describe_dso(struct buffer *out, const struct location *location,
			 const struct frame *frame)
{
	(void)frame;
	buffer_add_text(out, location_binary_name(location));
}

static void add_symbol(struct buffer *out, const struct location *location,
		       const struct frame *frame, bool with_offset)
{
	buffer_add_text(out, location->in_kernel ? "[k] " : "[.] ");
	if (!frame->function)
		buffer_format(out, "%#.16" PRIx64,
			      with_offset ? location_shown_offset(location)
					  : unnamed_function_address(location, frame));
	else if (with_offset && frame->symbol_offset)
		buffer_format(out, "%s+%#" PRIx64, frame->function, frame->symbol_offset);
	else
		buffer_add_text(out, frame->function);
	if (frame->inlined)
		buffer_add_text(out, INLINED_MARK);
}

static void describe_symbol(struct buffer *out, const struct location *location,
			    const struct frame *frame)
{
	add_symbol(out, location, frame, false);
}

static void describe_address(struct buffer *out, const struct location *location,
			     const struct frame *frame)
{
	add_symbol(out, location, frame, true);
}

static void describe_srcline(struct buffer *out, const struct location *location,
			     const struct frame *frame)
{
	if (frame->file)
		buffer_format(out, "%s:%u", text_base_name(frame->file), frame->line);
	else if (location_is_cut(location))
		buffer_add_text(out, frame->function);
	else if (frame->function)
		buffer_format(out, "%s+%" PRIu64, frame->function,
			      frame->symbol_offset + location->is_return_address);
	else
		buffer_format(out, "%s[%" PRIx64 "]", location_binary_name(location),
			      location_shown_offset(location));
}

static void describe_srcfile(struct buffer *out, const struct location *location,
			     const struct frame *frame)
{
	(void)location;
	buffer_add_text(out, frame->file ? text_base_name(frame->file) : "");
}

static void describe_whole_srcline(struct buffer *out, const struct location *location,
				   const struct frame *frame)
{
	if (frame->file)
		buffer_format(out, "%s:%u", frame->file, frame->line);
	else
		describe_srcline(out, location, frame);
}

static void describe_whole_srcfile(struct buffer *out, const struct location *location,
				   const struct frame *frame)
{
	(void)location;
	buffer_add_text(out, frame->file ? frame->file : "");
}

static union sort_value get_mispredict(const struct sort_input *input)
{
	return sort_value_of_text(input->branch->mispredicted ? "Y" : "N");
}

static union sort_value get_abort(const struct sort_input *input)
{
	return sort_value_of_text(input->branch->aborted ? "A" : ".");
}

static union sort_value get_in_tx(const struct sort_input *input)
{
	return sort_value_of_text(input->branch->in_transaction ? "T" : ".");
}

static union sort_value get_cycles(const struct sort_input *input)
{
	return (union sort_value){ input->branch->cycles };
}

static void print_cycles(struct buffer *out, union sort_value value)
{
	if (value.number)
		buffer_add_decimal(out, value.number, 0);
	else
		buffer_add_text(out, "-");
}

// clang-format off
#define THREAD .compare = compare_threads, .print = print_thread, .holds_thread = true, \
	       .is_always_padded = true
#define DSO .describe = describe_dso, .names_binary = true, .goes_by_function = true
#define SYMBOL .describe = describe_symbol, .names_function = true, .shows_cuts = true, .goes_by_function = true
#define SRCLINE .describe = describe_srcline, .needs_lines = true, .shows_cuts = true
#define ADDRESS .describe = describe_address, .names_function = true
#define NUMBER(printer) .compare = compare_numbers, .print = (printer)
#define COST(which) ABOUT_SAMPLE, PERF_SAMPLE_WEIGHT_TYPE, which, .get = get_cost, NUMBER(print_number)

static const struct sort_key exact_time = { "time", "Time", "",
	ABOUT_SAMPLE, PERF_SAMPLE_TIME, .get = get_time, NUMBER(print_exact_time) };
static const struct sort_key whole_srcline = { "srcline", "Source:Line", "",
	ABOUT_CODE, .describe = describe_whole_srcline, .needs_lines = true, .shows_cuts = true };
static const struct sort_key whole_srcfile = { "srcfile", "Source File", "",
	ABOUT_CODE, .describe = describe_whole_srcfile, .needs_lines = true };

static const struct sort_key keys[] = {
	{ "comm", "Command", "the thread's name",
	  ABOUT_THREAD, .get = get_comm, .is_comparable = true, .is_always_padded = true },
	{ "pid", "    Pid:Command", "the thread, as in perf",
	  ABOUT_THREAD, .get = get_thread, THREAD },
	{ "tid", "    Tid:Command", "the thread",
	  ABOUT_THREAD, .get = get_thread, THREAD },
	{ "tgid", "   Tgid:Command", "the process",
	  ABOUT_THREAD, .get = get_main_thread, THREAD },
	{ "cpu", "CPU", "the CPU",
	  ABOUT_SAMPLE, PERF_SAMPLE_CPU, .get = get_cpu, .compare = compare_numbers,
	  .print = print_cpu, .is_always_padded = true },
	{ "dso", "Shared Object", "the binary",
	  ABOUT_CODE, DSO, .is_comparable = true, .is_always_padded = true },
	{ "symbol", "Symbol", "the function",
	  ABOUT_CODE, SYMBOL, .is_comparable = true },
	{ "srcline", "Source:Line", "the line of source",
	  ABOUT_CODE, SRCLINE, .in_full = &whole_srcline, .is_comparable = true },
	{ "srcfile", "Source File", "the source file",
	  ABOUT_CODE, .describe = describe_srcfile, .in_full = &whole_srcfile,
	  .needs_lines = true, .is_comparable = true },
	{ "trace", "Trace output", "a tracepoint's fields",
	  .subject = ABOUT_PAYLOAD },
	{ "time", "Time", "the time, in steps of --time-quantum",
	  ABOUT_SAMPLE, PERF_SAMPLE_TIME, .in_full = &exact_time, .get = get_time, NUMBER(print_time) },
	{ "parent", "Parent symbol", "the nearest function in the stack that matches --parent",
	  ABOUT_SAMPLE, .get = get_parent, .is_always_padded = true },
	{ "comm_nodigit", "CommandNoDigit", "the thread's name, with <N> for each number",
	  ABOUT_THREAD, .get = get_comm_without_digits, .is_comparable = true },
	{ "socket", "Socket", "the CPU's socket",
	  ABOUT_SAMPLE, PERF_SAMPLE_CPU, .get = get_socket, NUMBER(print_cpu) },
	{ "parallelism", "Parallelism", "how many threads were running",
	  ABOUT_SAMPLE, .get = get_parallelism, NUMBER(print_parallelism) },
	{ "cgroup", "Cgroup", "the cgroup",
	  ABOUT_SAMPLE, PERF_SAMPLE_CGROUP, .get = get_cgroup, .is_comparable = true },
	{ "cause", "Cause", "what a thread waited for",
	  ABOUT_SAMPLE, .get = get_cause, .is_comparable = true },
	{ "cgroup_id", "cgroup id (dev/inode)", "the cgroup namespace",
	  ABOUT_THREAD, .get = get_cgroup_namespace },
	{ "addr", "Address", "the address of the code",
	  ABOUT_SAMPLE, .get = get_address, NUMBER(print_address) },
	{ "symoff", "Symbol Offset", "the function, and how far into it",
	  ABOUT_CODE, .describe = describe_address, .names_function = true },
	{ "symbol_iaddr", "Code Symbol", "the same",
	  ABOUT_CODE, .describe = describe_address, .names_function = true },
	{ "symbol_size", "Symbol size", "the size of the function",
	  ABOUT_CODE, .describe = describe_symbol_size },
	{ "dso_size", "DSO size", "the size of the binary's code",
	  ABOUT_CODE, .describe = describe_dso_size },
	{ "code_page_size", "Code Page Size", "the size of the code's page",
	  ABOUT_SAMPLE, PERF_SAMPLE_CODE_PAGE_SIZE, .get = get_code_page_size, NUMBER(print_page_size) },
	{ "transaction", "Transaction", "why a memory transaction ended",
	  ABOUT_SAMPLE, PERF_SAMPLE_TRANSACTION, .get = get_transaction, NUMBER(print_transaction) },
	{ "local_weight", "Local Weight", "a sample's cost",
	  COST(MEASURE_WEIGHT1) },
	{ "weight", "Weight", "the same, shown for all of a row's samples",
	  COST(MEASURE_WEIGHT1), .is_summed = true },
	{ "local_ins_lat", "Local INSTR Latency", "an instruction's latency",
	  COST(MEASURE_WEIGHT2) },
	{ "ins_lat", "INSTR Latency", "the same, shown for all of a row's samples",
	  COST(MEASURE_WEIGHT2), .is_summed = true },
	{ "local_retire_lat", "Local Retire Latency", "how long it took to retire",
	  COST(MEASURE_WEIGHT3) },
	{ "retire_lat", "Retire Latency", "the same, shown for all of a row's samples",
	  COST(MEASURE_WEIGHT3), .is_summed = true },
	{ "local_p_stage_cyc", "Local Pipeline Stage Cycle", "on PowerPC, its cycles in the pipeline",
	  COST(MEASURE_WEIGHT3) },
	{ "p_stage_cyc", "Pipeline Stage Cycle", "the same, shown for all of a row's samples",
	  COST(MEASURE_WEIGHT3), .is_summed = true },
	{ "overhead", "Overhead", "a row's own share",
	  ABOUT_MEASURE, .measure = MEASURE_OVERHEAD },
	{ "overhead_children", "Children", "its share with that of its callees",
	  ABOUT_MEASURE, .measure = MEASURE_CHILDREN },
	{ "overhead_sys", "sys", "its share in the kernel",
	  ABOUT_MEASURE, .measure = MEASURE_KERNEL },
	{ "overhead_us", "usr", "its share in user space",
	  ABOUT_MEASURE, .measure = MEASURE_USER },
	{ "overhead_guest_sys", "guest sys", "its share in a guest's kernel",
	  ABOUT_MEASURE, .measure = MEASURE_GUEST_KERNEL },
	{ "overhead_guest_us", "guest usr", "its share in a guest's user space",
	  ABOUT_MEASURE, .measure = MEASURE_GUEST_USER },
	{ "latency", "Latency", "its own share of the time on the wall",
	  ABOUT_MEASURE, .measure = MEASURE_LATENCY },
	{ "latency_children", "Latency", "the same with its callees",
	  ABOUT_MEASURE, .measure = MEASURE_LATENCY_CHILDREN },
	{ "sample", "Samples", "how many samples it has",
	  ABOUT_MEASURE, .measure = MEASURE_SAMPLES },
	{ "period", "Period", "how many events those stand for",
	  ABOUT_MEASURE, .measure = MEASURE_PERIOD },
	{ "weight1", "Weight1", "the mean of their costs",
	  ABOUT_MEASURE, PERF_SAMPLE_WEIGHT_TYPE, .measure = MEASURE_WEIGHT1 },
	{ "weight2", "Weight2", "the mean of their instructions' latencies",
	  ABOUT_MEASURE, PERF_SAMPLE_WEIGHT_TYPE, .measure = MEASURE_WEIGHT2 },
	{ "weight3", "Weight3", "the mean of their times to retire",
	  ABOUT_MEASURE, PERF_SAMPLE_WEIGHT_TYPE, .measure = MEASURE_WEIGHT3 },
	{ "dso_from", "Source Shared Object", "with -b, the binary that a branch is in",
	  ABOUT_BRANCH_SOURCE, DSO },
	{ "dso_to", "Target Shared Object", "with -b, the binary that it goes to",
	  ABOUT_BRANCH_TARGET, DSO },
	{ "symbol_from", "Source Symbol", "with -b, the function that a branch is in",
	  ABOUT_BRANCH_SOURCE, SYMBOL },
	{ "symbol_to", "Target Symbol", "with -b, the function that it goes to",
	  ABOUT_BRANCH_TARGET, SYMBOL },
	{ "srcline_from", "From Source:Line", "with -b, the line that a branch is in",
	  ABOUT_BRANCH_SOURCE, SRCLINE },
	{ "srcline_to", "To Source:Line", "with -b, the line that it goes to",
	  ABOUT_BRANCH_TARGET, SRCLINE },
	{ "addr_from", "Source Address", "with -b, the address of a branch",
	  ABOUT_BRANCH_SOURCE, ADDRESS },
	{ "addr_to", "Target Address", "with -b, the address that it goes to",
	  ABOUT_BRANCH_TARGET, ADDRESS },
	{ "mispredict", "Branch Mispredicted", "with -b, whether a branch was mispredicted",
	  ABOUT_BRANCH, .get = get_mispredict },
	{ "abort", "Transaction abort", "with -b, whether it aborted a transaction",
	  ABOUT_BRANCH, .get = get_abort },
	{ "in_tx", "Branch in transaction", "with -b, whether it was in a transaction",
	  ABOUT_BRANCH, .get = get_in_tx },
	{ "cycles", "Basic Block Cycles", "with -b, the cycles since the branch before",
	  ABOUT_BRANCH, .get = get_cycles, .compare = compare_numbers, .print = print_cycles },
};
// clang-format on

const struct sort_key *sort_key_at(size_t index)
{
	return index < COUNT_OF(keys) ? &keys[index] : memory_key_at(index - COUNT_OF(keys));
}

const struct sort_key *sort_key_named(const char *name)
{
	size_t index = 0;

	while (!sort_key_is(sort_key_at(index), name))
		index++;
	return sort_key_at(index);
}
