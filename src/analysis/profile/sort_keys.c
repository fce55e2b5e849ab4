#include "analysis/profile/sort_keys.h"

#include "analysis/profile/frame_names.h"
#include "base/clock.h"

#include <inttypes.h>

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
	const uint64_t quantum = 100 * NS_PER_MS; /* as perf's */

	return (union sort_value){ input->resolved->sample.time / quantum * quantum };
}

static void print_time(struct buffer *out, union sort_value value)
{
	buffer_format(out, "%" PRIu64 ".%06" PRIu64, value.number / NS_PER_SECOND,
		      value.number % NS_PER_SECOND / 1000);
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
#define DSO .describe = describe_dso, .names_binary = true
#define SYMBOL .describe = describe_symbol, .names_function = true, .shows_cuts = true
#define SRCLINE .describe = describe_srcline, .needs_lines = true, .shows_cuts = true
#define ADDRESS .describe = describe_address, .names_function = true, .needs_suffix = true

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
	  ABOUT_CODE, SRCLINE, .is_comparable = true },
	{ "srcfile", "Source File", "the source file",
	  ABOUT_CODE, .describe = describe_srcfile, .needs_lines = true, .is_comparable = true },
	{ "trace", "Trace output", "a tracepoint's fields",
	  .subject = ABOUT_PAYLOAD },
	{ "time", "Time", "the time, in steps of 0.1 s",
	  ABOUT_SAMPLE, PERF_SAMPLE_TIME, .get = get_time, .compare = compare_numbers,
	  .print = print_time },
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
	return index < COUNT_OF(keys) ? &keys[index] : NULL;
}
