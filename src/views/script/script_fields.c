#include "views/script/script_fields.h"

#include "base/clock.h"
#include "machine/locations/variables.h"
#include "perfdata/data_source.h"
#include "perfdata/sample_words.h"
#include "views/script/script_traced.h"
#include "views/tracepoint/tracepoint_text.h"

#include <inttypes.h>

/* These two stand for printf in the fields of every line, where that was most of the cost. */
static void add_to_the_right(struct buffer *out, const char *text, size_t width, const char *after)
{
	buffer_fill(out, ' ', width - size_min(width, strlen(text)));
	buffer_add_text(out, text);
	buffer_add_text(out, after);
}

static void add_with_zeroes(struct buffer *out, uint64_t number, size_t width)
{
	size_t start = out->count;

	buffer_add_decimal(out, number, width);
	for (; out->items[start] == ' '; start++)
		out->items[start] = '0';
}

static void print_comm(struct buffer *out, const struct field_input *input)
{
	if (input->is_compact)
		buffer_format(out, "%8.8s ", input->resolved->thread->comm);
	else
		add_to_the_right(out, input->resolved->thread->comm, input->has_stack ? 0 : 16,
				 " ");
}

static void print_pid(struct buffer *out, const struct field_input *input)
{
	buffer_format(out, "%7d%c", input->resolved->sample.pid,
		      input->effects & SHOWS_TID ? '/' : ' ');
}

static void print_tid(struct buffer *out, const struct field_input *input)
{
	int32_t tid = input->resolved->sample.tid;

	if (tid < 0 || (input->effects & SHOWS_PID))
		buffer_format(out, "%*d", input->effects & SHOWS_PID ? -7 : 7, tid);
	else
		buffer_add_decimal(out, (uint64_t)tid, 7);
	buffer_add_text(out, " ");
}

static void print_cpu(struct buffer *out, const struct field_input *input)
{
	int32_t cpu = input->resolved->sample.cpu;

	if (cpu < 0 || input->is_compact) {
		buffer_format(out, input->is_compact ? "%3d " : "[%03d] ", cpu);
		return;
	}
	buffer_add_text(out, "[");
	add_with_zeroes(out, (uint64_t)cpu, 3);
	buffer_add_text(out, "] ");
}

static void print_misc(struct buffer *out, const struct field_input *input)
{
	static const char *const modes[PERF_RECORD_MISC_CPUMODE_MASK + 1] = { "",  "K", "U", "H",
									      "G", "g", "",  "" };

	buffer_format(out, "%-6s",
		      modes[input->resolved->sample.misc & PERF_RECORD_MISC_CPUMODE_MASK]);
}

static void add_fraction(struct buffer *out, uint64_t time, bool nanoseconds)
{
	buffer_add_text(out, ".");
	add_with_zeroes(out, time % NS_PER_SECOND / (nanoseconds ? 1 : 1000), nanoseconds ? 9 : 6);
}

static void print_time_of_day(struct buffer *out, const struct field_input *input)
{
	const struct clock_reference *reference =
		&input->frames->session->recording->clock_reference;
	uint64_t time = input->resolved->sample.time - reference->time + reference->time_of_day;
	struct tm parts = { 0 };
	char date[32];

	localtime_r(&(time_t){ (time_t)(time / NS_PER_SECOND) }, &parts);
	buffer_add(out, date, strftime(date, sizeof date, "%F %T", &parts));
	add_fraction(out, time, input->nanoseconds);
	buffer_add_text(out, " ");
}

static void print_time(struct buffer *out, const struct field_input *input)
{
	buffer_add_decimal(out, input->time / NS_PER_SECOND, 5);
	add_fraction(out, input->time, input->nanoseconds);
	buffer_add_text(out, ": ");
}

static void print_period(struct buffer *out, const struct field_input *input)
{
	buffer_add_decimal(out, input->resolved->sample.period, 10);
	buffer_add_text(out, " ");
}

static void print_event(struct buffer *out, const struct field_input *input)
{
	add_to_the_right(out, input->resolved->sample.event->name, (size_t)input->event_name_width,
			 ": ");
}

static void print_trace(struct buffer *out, const struct field_input *input)
{
	tracepoint_text_leave_gap(input->trace, out, &input->resolved->sample);
}

/* As in perf, a page fault's address is followed by the fields that say what is there. */
static void add_data_names(struct buffer *out, const struct field_input *input)
{
	const struct machine *machine = input->frames->session->machine;
	const uint64_t address = input->resolved->sample.address;
	const struct process *owner =
		owner_of_data(machine, input->resolved->thread->process, address);
	struct arena arena = { 0 };

	if (input->effects & SHOWS_SYMBOL) {
		const char *name = variable_at(machine, owner, address, &arena);

		buffer_format(out, " %s", *name ? name : "[unknown]");
	}
	if (input->effects & SHOWS_BINARY)
		buffer_format(out, " (%s)", data_object_at(machine, owner, address));
	arena_free(&arena);
}

static void print_addr(struct buffer *out, const struct field_input *input)
{
	const struct sample *sample = &input->resolved->sample;

	if (!event_is_of_branches(sample->event))
		buffer_format(out, "%16" PRIx64, sample->address);
	else if (!(input->effects & SHOWS_CODE))
		script_frames_add_target(input->frames, out, input->resolved, input->effects);
	if (attr_is_page_fault(&sample->event->attr) &&
	    (event_fields(sample->event) & PERF_SAMPLE_ADDR))
		add_data_names(out, input);
}

static void print_ip(struct buffer *out, const struct field_input *input)
{
	if (input->has_stack)
		script_frames_add_stack(input->frames, out, input->resolved, input->effects);
	else
		script_frames_add_place(input->frames, out, input->resolved, input->effects);
	if ((input->effects & SHOWS_TARGET) && event_is_of_branches(input->resolved->sample.event))
		script_frames_add_target(input->frames, out, input->resolved, input->effects);
}

static void print_branches(struct buffer *out, const struct field_input *input, unsigned form)
{
	unsigned forms = SHOWS_BRANCH_ADDRESSES | SHOWS_BRANCH_SYMBOLS;

	/* As in perf, the first of the three forms wins. */
	if (!(input->effects & (form ? form - 1 : forms) & forms))
		script_frames_add_branches(input->frames, out, input->resolved,
					   (input->effects & ~forms) | form);
}

static void print_brstack(struct buffer *out, const struct field_input *input)
{
	print_branches(out, input, SHOWS_BRANCH_ADDRESSES);
}

static void print_brstacksym(struct buffer *out, const struct field_input *input)
{
	print_branches(out, input, SHOWS_BRANCH_SYMBOLS);
}

static void print_brstackoff(struct buffer *out, const struct field_input *input)
{
	print_branches(out, input, 0);
}

static void print_blocks(struct buffer *out, const struct field_input *input, unsigned form)
{
	if (!(input->effects & (SHOWS_LENGTHS | SHOWS_DISASSEMBLY | SHOWS_BRANCH_BYTES) &
	      (form - 1)))
		script_code_add_blocks(input->code, out, input->resolved, input->effects);
}

static void print_brstackinsn(struct buffer *out, const struct field_input *input)
{
	print_blocks(out, input, SHOWS_BRANCH_BYTES);
}

static void print_brstackinsnlen(struct buffer *out, const struct field_input *input)
{
	print_blocks(out, input, SHOWS_LENGTHS);
}

static void print_brstackdisasm(struct buffer *out, const struct field_input *input)
{
	print_blocks(out, input, SHOWS_DISASSEMBLY);
}

static void print_flags(struct buffer *out, const struct field_input *input)
{
	const struct traced *traced = input->resolved->sample.traced;

	script_traced_add_flags(out, traced ? traced->flags : 0);
}

static void print_synth(struct buffer *out, const struct field_input *input)
{
	if (event_class_of(input->resolved->sample.event) == CLASS_SYNTHESIZED)
		script_traced_add_payload(out, &input->resolved->sample);
}

static void print_call(struct buffer *out, const struct field_input *input)
{
	const struct locations *locations = input->frames->session->locations;
	const struct binary *binary = locations->all.items[input->resolved->location].binary;

	if (!event_is_of_branches(input->resolved->sample.event))
		return;
	if ((input->effects & (SHOWS_BINARY | SHOWS_CODE | SHOWS_TARGET)) == SHOWS_BINARY)
		buffer_format(out, "(%-*s)\t", input->binary_width,
			      binary ? binary->long_name : "[unknown]");
	script_traced_add_call(input->frames, out, input->resolved, input->call_width);
}

static void print_ipc(struct buffer *out, const struct field_input *input)
{
	const struct traced *traced = input->resolved->sample.traced;

	if (!traced || !traced->cycles)
		return;

	const uint64_t hundredths = traced->instructions * 100 / traced->cycles;

	buffer_format(out, " \t IPC: %" PRIu64 ".%02" PRIu64 " (%" PRIu64 "/%" PRIu64 ") ",
		      hundredths / 100, hundredths % 100, traced->instructions, traced->cycles);
}

static struct sample_extras extras_of(const struct field_input *input)
{
	return sample_extras(&input->resolved->sample, input->resolved->stored_as);
}

static void print_data_source(struct buffer *out, const struct field_input *input)
{
	size_t start = out->count, *widest = input->data_source_width;

	buffer_format(out, "%16" PRIx64 " ", extras_of(input).data_source);
	data_source_add_all(out, data_source_decode(extras_of(input).data_source));
	*widest = size_max(*widest, out->count - start);
	buffer_fill(out, ' ', start + *widest - out->count);
}

static void print_weight(struct buffer *out, const struct field_input *input)
{
	buffer_add_decimal(out, extras_of(input).costs[0], 16);
}

static void print_instruction_latency(struct buffer *out, const struct field_input *input)
{
	buffer_add_decimal(out, extras_of(input).costs[1], 16);
}

static void print_retire_latency(struct buffer *out, const struct field_input *input)
{
	buffer_add_decimal(out, extras_of(input).costs[2], 16);
}

static void print_cgroup(struct buffer *out, const struct field_input *input)
{
	const char *path = machine_cgroup(input->frames->session->machine, extras_of(input).cgroup);

	buffer_format(out, " %s", path ? path : "unknown");
}

static void add_registers(struct buffer *out, struct sample_registers registers, const char *arch)
{
	if (registers.abi)
		buffer_format(out, " ABI:%" PRIu64 " ", registers.abi);
	sample_words_add_registers(out, registers, arch);
}

static void print_interrupt_registers(struct buffer *out, const struct field_input *input)
{
	add_registers(out, extras_of(input).registers, input->frames->session->arch);
}

static void print_user_registers(struct buffer *out, const struct field_input *input)
{
	add_registers(out, input->resolved->sample.user_registers, input->frames->session->arch);
}

static void print_bpf_output(struct buffer *out, const struct field_input *input)
{
	const struct sample *sample = &input->resolved->sample;

	for (size_t i = 0; attr_is_software(&sample->event->attr, PERF_COUNT_SW_BPF_OUTPUT) &&
			   i < sample->raw.left;
	     i++) {
		if (i % 8 == 0)
			buffer_format(out, "\n%17s %04zx:", i ? "" : "BPF output:", i);
		buffer_format(out, " %02x", sample->raw.at[i]);
	}
}

static void print_length(struct buffer *out, const struct field_input *input)
{
	const struct listed_instruction *instruction =
		script_code_at(input->code, input->resolved->location);

	buffer_format(out, " ilen: %u", instruction ? instruction->size : 0);
}

static void print_bytes(struct buffer *out, const struct field_input *input)
{
	const struct listed_instruction *instruction =
		script_code_at(input->code, input->resolved->location);

	if (!instruction)
		return;
	buffer_add_text(out, " ");
	script_code_add_bytes(out, instruction);
}

static void print_disassembly(struct buffer *out, const struct field_input *input)
{
	const struct listed_instruction *instruction =
		script_code_at(input->code, input->resolved->location);

	if (instruction)
		buffer_format(out, "\t\t%s %s", instruction->mnemonic, instruction->operands);
}

static void print_physical_address(struct buffer *out, const struct field_input *input)
{
	buffer_format(out, "%16" PRIx64, extras_of(input).physical_address);
}

static void print_data_page_size(struct buffer *out, const struct field_input *input)
{
	buffer_add_text(out, " ");
	sample_words_add_page_size(out, extras_of(input).data_page_size);
}

static void print_code_page_size(struct buffer *out, const struct field_input *input)
{
	buffer_add_text(out, " ");
	sample_words_add_page_size(out, extras_of(input).code_page_size);
}

static void print_source(struct buffer *out, const struct field_input *input)
{
	script_code_add_source(input->code, out, input->resolved->location);
}

// clang-format off
#define ALL_RECORDS .is_for_all_records = true

static const struct script_field fields[] = {
	{ "comm", "the thread's name",
	  ALWAYS_BY_DEFAULT, .print = print_comm, ALL_RECORDS },
	{ "pid", "the process",
	  NEVER_BY_DEFAULT, PERF_SAMPLE_TID, .print = print_pid, .effects = SHOWS_PID, ALL_RECORDS },
	{ "tid", "the thread",
	  ALWAYS_BY_DEFAULT, PERF_SAMPLE_TID, .print = print_tid, .effects = SHOWS_TID, ALL_RECORDS },
	{ "cpu", "the CPU",
	  ALWAYS_BY_DEFAULT, PERF_SAMPLE_CPU, .print = print_cpu, ALL_RECORDS },
	{ "misc", "the mode: K for the kernel, U for user space",
	  NEVER_BY_DEFAULT, .print = print_misc, ALL_RECORDS },
	{ "tod", "the date and the time of day",
	  NEVER_BY_DEFAULT, PERF_SAMPLE_TIME, .print = print_time_of_day, ALL_RECORDS },
	{ "time", "the time, in seconds",
	  ALWAYS_BY_DEFAULT, PERF_SAMPLE_TIME, .print = print_time, ALL_RECORDS },
	{ "period", "how many events the sample stands for",
	  DEFAULT_FOR_COUNTERS, .print = print_period },
	{ "event", "the event's name",
	  ALWAYS_BY_DEFAULT, .print = print_event },
	{ "flags", "what kind of branch it is; blank for a sample that is none",
	  NEVER_BY_DEFAULT, .print = print_flags },
	{ "trace", "a tracepoint's fields",
	  ALWAYS_BY_DEFAULT, .print = print_trace, .is_for_tracepoints = true },
	{ "synth", "what a hardware trace says of power, a ptwrite or a boundary",
	  ALWAYS_BY_DEFAULT, .print = print_synth },
	{ "callindent", "the function that a traced branch calls or leaves, indented by its depth",
	  NEVER_BY_DEFAULT, .print = print_call },
	{ "addr", "the address of the data, or the target of a traced branch",
	  DEFAULT_FOR_BRANCHES, PERF_SAMPLE_ADDR, .print = print_addr, .effects = SHOWS_TARGET },
	{ "data_src", "where the data came from",
	  NEVER_BY_DEFAULT, PERF_SAMPLE_DATA_SRC, .print = print_data_source },
	{ "weight", "the sample's cost",
	  NEVER_BY_DEFAULT, PERF_SAMPLE_WEIGHT_TYPE, .print = print_weight },
	{ "ins_lat", "the instruction's latency",
	  NEVER_BY_DEFAULT, PERF_SAMPLE_WEIGHT_STRUCT, .print = print_instruction_latency },
	{ "retire_lat", "how long it took to retire",
	  NEVER_BY_DEFAULT, PERF_SAMPLE_WEIGHT_STRUCT, .print = print_retire_latency },
	{ "cgroup", "the thread's cgroup",
	  NEVER_BY_DEFAULT, PERF_SAMPLE_CGROUP, .print = print_cgroup },
	{ "ip", "the address of the code, or the whole stack",
	  DEFAULT_WITH_CODE, PERF_SAMPLE_IP, .print = print_ip, .effects = SHOWS_CODE },
	{ "sym", "with ip, each address's function",
	  DEFAULT_WITH_CODE, .effects = SHOWS_SYMBOL },
	{ "symoff", "with sym, how far into the function the address is",
	  DEFAULT_WITH_CODE, .effects = SHOWS_OFFSET },
	{ "dso", "with ip or branches, each address's binary",
	  DEFAULT_WITH_CODE, .effects = SHOWS_BINARY },
	{ "dsoff", "the same, with the offset in it",
	  NEVER_BY_DEFAULT, .effects = SHOWS_BINARY | SHOWS_BINARY_OFFSET },
	{ "srcline", "with ip, each address's line of source",
	  NEVER_BY_DEFAULT, .effects = SHOWS_LINE },
	{ "ipc", "in a trace that counts cycles, the instructions in each",
	  NEVER_BY_DEFAULT, .print = print_ipc },
	{ "iregs", "the registers at the interrupt",
	  NEVER_BY_DEFAULT, PERF_SAMPLE_REGS_INTR, .print = print_interrupt_registers },
	{ "uregs", "those of user space",
	  NEVER_BY_DEFAULT, PERF_SAMPLE_REGS_USER, .print = print_user_registers },
	{ "brstack", "the recorded branches, by address",
	  NEVER_BY_DEFAULT, PERF_SAMPLE_BRANCH_STACK, .print = print_brstack,
	  .effects = SHOWS_BRANCH_ADDRESSES },
	{ "brstacksym", "the recorded branches, by function",
	  NEVER_BY_DEFAULT, PERF_SAMPLE_BRANCH_STACK, .print = print_brstacksym,
	  .effects = SHOWS_BRANCH_SYMBOLS },
	{ "brstackoff", "the recorded branches, by offset in their binaries",
	  NEVER_BY_DEFAULT, PERF_SAMPLE_BRANCH_STACK, .print = print_brstackoff },
	{ "bpf-output", "the bytes that a BPF program has sent",
	  NEVER_BY_DEFAULT, .print = print_bpf_output },
	{ "insnlen", "the size of the sampled instruction",
	  NEVER_BY_DEFAULT, PERF_SAMPLE_IP, .print = print_length },
	{ "insn", "its bytes",
	  NEVER_BY_DEFAULT, PERF_SAMPLE_IP, .print = print_bytes },
	{ "disasm", "its text",
	  NEVER_BY_DEFAULT, PERF_SAMPLE_IP, .print = print_disassembly },
	{ "brstackinsn", "the bytes of all instructions between the branches",
	  NEVER_BY_DEFAULT, PERF_SAMPLE_BRANCH_STACK, .print = print_brstackinsn,
	  .effects = SHOWS_BRANCH_BYTES },
	{ "brstackinsnlen", "the same, with their sizes",
	  NEVER_BY_DEFAULT, PERF_SAMPLE_BRANCH_STACK, .print = print_brstackinsnlen,
	  .effects = SHOWS_LENGTHS },
	{ "brstackdisasm", "the same, as text",
	  NEVER_BY_DEFAULT, PERF_SAMPLE_BRANCH_STACK, .print = print_brstackdisasm,
	  .effects = SHOWS_DISASSEMBLY },
	{ "brcntr", "with those, the events that were counted at each branch",
	  NEVER_BY_DEFAULT, PERF_SAMPLE_BRANCH_STACK, .effects = SHOWS_BRANCH_COUNTERS },
	{ "phys_addr", "the data's physical address",
	  NEVER_BY_DEFAULT, PERF_SAMPLE_PHYS_ADDR, .print = print_physical_address },
	{ "data_page_size", "the size of the data's page",
	  NEVER_BY_DEFAULT, PERF_SAMPLE_DATA_PAGE_SIZE, .print = print_data_page_size },
	{ "code_page_size", "the size of the code's page",
	  NEVER_BY_DEFAULT, PERF_SAMPLE_CODE_PAGE_SIZE, .print = print_code_page_size },
	{ "srccode", "the text of the sampled line, when that changes",
	  NEVER_BY_DEFAULT, PERF_SAMPLE_IP, .print = print_source },
};
// clang-format on

_Static_assert(COUNT_OF(fields) <= MOST_SCRIPT_FIELDS, "a choice has no room for them all");

const struct script_field *script_field_at(size_t index)
{
	return index < COUNT_OF(fields) ? &fields[index] : NULL;
}
