#include "plugins/python/python_script.h"

#include "binary/disasm/listing.h"
#include "binary/symbols/symbols.h"
#include "perfdata/count_records.h"
#include "perfdata/data_source.h"
#include "perfdata/register_names.h"
#include "perfdata/sample_words.h"
#include "perfdata/tracing_data.h"
#include "plugins/python/libpython.h"
#include "syscalls/syscall_table.h"

#include <ctype.h>

#define BYTES(start, size) ((start) ? (const char *)(start) : ""), (ssize_t)(size)
#define TEXT_AS_BYTES(text) (text), (ssize_t)strlen(text)
#define NUMBER(value) ((unsigned long long)(value))

struct runner {
	struct python python;
	struct session *session;
	bool goes_on, needs_instructions;
	size_t events_told;
	struct map frame_numbers; /* by location and depth */
	struct frame_refs frames;
	struct buffer stack, branches, data_source, registers[2];
	struct listing listing;
	struct count_reader counts;
	struct count_table earlier_counts;
};

#define TELL(runner, ...)                                                                          \
	((runner)->goes_on = (runner)->goes_on && PYTHON_CALL(&(runner)->python, __VA_ARGS__))

static void tell_of_event(struct runner *runner, const struct event *event)
{
	const struct tracepoint *format = tracing_data_format_of(runner->session->recording, event);

	TELL(runner, "add_event", "sy#zzy#", event->name, (const char *)&event->attr,
	     (ssize_t)sizeof event->attr, format ? format->system : NULL,
	     format ? format->name : NULL, TEXT_AS_BYTES(format ? format->text : ""));
	for (size_t i = 0; format && i < format->field_count; i++) {
		const struct tracepoint_field *field = &format->fields[i];

		TELL(runner, "add_field", "sIIiiii", field->name, field->offset, field->size,
		     (int)field->storage, field->is_signed, field->is_array, field->is_text);
	}
}

static void tell_of_new_events(struct runner *runner)
{
	while (runner->events_told < runner->session->recording->events.count)
		tell_of_event(runner,
			      runner->session->recording->events.items[runner->events_told++]);
}

static void tell_of_syscalls(struct runner *runner)
{
	enum { MOST_SYSCALLS = 1024 };
	struct syscall_table table = { 0 };
	bool has_names = syscall_table_init(&table, runner->session->arch);

	for (int number = 0; has_names && number < MOST_SYSCALLS; number++) {
		const char *name = syscall_table_find(&table, 0, number)->name;

		if (name)
			TELL(runner, "add_syscall", "is", number, name);
	}
	syscall_table_free(&table);
}

/* Python gets each frame once, and its number from then on. */
static uint64_t number_frame(struct runner *runner, struct frame_ref ref)
{
	struct locations *locations = runner->session->locations;
	size_t known = runner->frame_numbers.count;
	uint32_t number = map_number(&runner->frame_numbers, ref.location, ref.depth, known);

	if (number < known)
		return number;

	const struct frame *frame = &locations_names(locations, ref.location).frames[ref.depth];
	const struct location *location = &locations->all.items[ref.location];
	struct binary *binary = location->binary;
	const struct symbol_place symbol = binary && location->kind == FRAME_NATIVE
						   ? symbols_at(binary, location->offset)
						   : (struct symbol_place){ 0 };
	uint64_t start = symbol.name ? location->offset - symbol.offset : 0;

	TELL(runner, "add_frame", "zzsKKiKzI", frame->function, binary ? binary->long_name : NULL,
	     binary ? build_id_text(&binary->build_id).hex : "", NUMBER(start),
	     NUMBER(start + symbol.size),
	     symbol.binding == BINDING_GLOBAL || location->in_kernel ? STB_GLOBAL
	     : symbol.binding == BINDING_WEAK			     ? STB_WEAK
								     : STB_LOCAL,
	     NUMBER(frame->symbol_offset + location->is_return_address), frame->file, frame->line);
	return number;
}

/* Of the function that has the symbol. */
static uint64_t number_outermost(struct runner *runner, uint32_t location)
{
	size_t count = locations_names(runner->session->locations, location).count;

	return number_frame(runner, (struct frame_ref){ location, (uint32_t)count - 1 });
}

static void pack_stack(struct runner *runner, const struct resolved_sample *resolved)
{
	const uint64_t *addresses = session_frames(runner->session, resolved, &runner->frames);

	runner->stack.count = 0;
	array_for_each (frame, &runner->frames) {
		buffer_add_u64(&runner->stack, *addresses++);
		buffer_add_u64(&runner->stack, number_frame(runner, *frame));
	}
}

static void pack_branches(struct runner *runner, const struct resolved_sample *resolved)
{
	struct locations *locations = runner->session->locations;
	const struct process *process = resolved->thread->process;

	runner->branches.count = 0;
	for (struct cursor branches = resolved->sample.branches; branches.left;) {
		struct branch branch = branch_next(&branches);

		buffer_add_words(&runner->branches, (uint64_t[]){ branch.from, branch.to }, 2);
		buffer_add_u64(
			&runner->branches,
			number_outermost(runner, locations_of_branch(locations, process,
								     branch.from, NOT_A_BRANCH)));
		buffer_add_u64(
			&runner->branches,
			number_outermost(runner, locations_of_branch(locations, process, branch.to,
								     NOT_A_BRANCH)));
		buffer_add_u64(&runner->branches, branch.cycles);
		buffer_add_u64(&runner->branches, branch.mispredicted + 2U * branch.predicted +
							  4U * branch.in_transaction +
							  8U * branch.aborted);
	}
}

static const char *describe_registers(struct buffer *text, struct sample_registers registers,
				      const char *arch)
{
	text->count = 0;
	sample_words_add_registers(text, registers, arch);
	return buffer_text(text);
}

static void tell_of_sample(struct runner *runner, const struct resolved_sample *resolved)
{
	struct session *session = runner->session;
	const struct sample *sample = &resolved->sample;
	const struct sample_extras extras = sample_extras(sample, resolved->stored_as);
	const struct mapping *found =
		mappings_find(&resolved->thread->process->mappings, sample->ip);
	const struct mapping mapping = found ? *found : (struct mapping){ 0 };
	const struct location *location = &session->locations->all.items[resolved->location];
	const struct listed_instruction instruction =
		runner->needs_instructions && location->kind == FRAME_NATIVE &&
				listing_make_one(&runner->listing, location->binary,
						 location->offset)
			? *runner->listing.instructions.items
			: (struct listed_instruction){ 0 };
	uint64_t frame = number_outermost(runner, resolved->location);

	tell_of_new_events(runner);
	pack_stack(runner, resolved);
	pack_branches(runner, resolved);
	runner->data_source.count = 0;
	data_source_add_all(&runner->data_source, data_source_decode(extras.data_source));
	TELL(runner, "take_sample",
	     "IKs{sKsKsisisIsKsKsKsKsKs[(iii)]sKsKsKsKsssi}{sKsKsKssss}y#y#y#y#",
	     sample->event->index, NUMBER(frame), resolved->thread->comm, "id", NUMBER(extras.id),
	     "stream_id", NUMBER(extras.stream_id), "pid", sample->pid, "tid", sample->tid, "cpu",
	     (unsigned)sample->cpu, "ip", NUMBER(sample->ip), "time", NUMBER(sample->time),
	     "period", NUMBER(sample->period), "phys_addr", NUMBER(extras.physical_address), "addr",
	     NUMBER(sample->address), "values", 0, 0, 0, "weight", NUMBER(extras.costs[0]),
	     "ins_lat", NUMBER(extras.costs[1]), "transaction", NUMBER(extras.transaction),
	     "datasrc", NUMBER(extras.data_source), "datasrc_decode",
	     buffer_text(&runner->data_source), "cpumode",
	     sample->misc & PERF_RECORD_MISC_CPUMODE_MASK, "dso_map_start", NUMBER(mapping.start),
	     "dso_map_end", NUMBER(mapping.end), "map_pgoff",
	     NUMBER(mapping.start + mapping.to_offset), "iregs",
	     describe_registers(&runner->registers[0], extras.registers, session->arch), "uregs",
	     describe_registers(&runner->registers[1], sample->user_registers, session->arch),
	     BYTES(sample->raw.at, sample->raw.left),
	     BYTES(runner->stack.items, runner->stack.count),
	     BYTES(runner->branches.items, runner->branches.count),
	     BYTES(instruction.bytes, instruction.size));
}

static void tell_of_round(struct runner *runner)
{
	const struct count_reader *counts = &runner->counts;
	struct count_table latest = { 0 };

	tell_of_new_events(runner);
	count_table_advance(&latest, &runner->earlier_counts, &counts->table);
	for (size_t event = 0; event < latest.event_count; event++)
		for (size_t row = 0; row < latest.owners.count; row++) {
			const struct count_owner *owner = &latest.owners.items[row];
			struct count count = count_table_row(&latest, row)[event];

			TELL(runner, "take_count", "IiiKKKK", (unsigned)event, owner->cpu,
			     owner->tid, NUMBER(counts->time), NUMBER(count.value),
			     NUMBER(count.enabled), NUMBER(count.running));
		}
	TELL(runner, "end_round", "K", NUMBER(counts->time));
	count_table_free(&latest);
}

static bool tell_of_record(void *context, const struct recording *recording,
			   const struct record *record)
{
	struct runner *runner = context;
	struct record_origin origin;
	enum count_news news = recording->has_counts
				       ? count_reader_take(&runner->counts, recording, record)
				       : COUNTS_GO_ON;

	if (news == COUNTS_END_ROUND)
		tell_of_round(runner);
	if ((record->type == PERF_RECORD_SWITCH || record->type == PERF_RECORD_SWITCH_CPU_WIDE ||
	     record->type == PERF_RECORD_THROTTLE || record->type == PERF_RECORD_UNTHROTTLE) &&
	    record_decode_origin(record, &origin))
		TELL(runner, "take_record", "IiKIiiy#", record->type, record->misc,
		     NUMBER(origin.time), origin.cpu, origin.pid, origin.tid,
		     BYTES(record->body.at, record->body.left));
	return news != COUNTS_ARE_MALFORMED;
}

static void start(struct runner *runner, const struct python_script *script)
{
	for (char **argument = script->arguments; *argument; argument++)
		TELL(runner, "add_argument", "y", *argument);
	for (size_t i = 0; i < script->setting_count; i++)
		TELL(runner, "add_setting", "yy", script->settings[i].key,
		     script->settings[i].value);
	if (recording_has_field(runner->session->recording, PERF_SAMPLE_RAW))
		tell_of_syscalls(runner);
	TELL(runner, "start", "i",
	     reader_layout(runner->session->reader)->swapped != HOST_IS_BIG_ENDIAN);
	runner->needs_instructions = PYTHON_CALL(&runner->python, "needs_instructions", NULL);
	session_add_stage(runner->session, (struct stage){ runner, .take_record = tell_of_record });
}

bool python_script_run(const struct python_script *script, struct session *session, int *status,
		       struct error *error)
{
	struct runner runner = { .session = session, .goes_on = true };
	enum read_result result = READ_ONE;
	struct resolved_sample resolved;

	if (!python_start(&runner.python, error))
		return false;
	start(&runner, script);
	while (runner.goes_on && (result = session_next(session, &resolved, error)) == READ_ONE)
		tell_of_sample(&runner, &resolved);
	if (result == READ_END)
		TELL(&runner, "end", NULL);
	*status = (int)PYTHON_CALL(&runner.python, "exit_status", NULL);
	if (!python_end(&runner.python) && !*status)
		*status = EXIT_FAILURE;
	map_free(&runner.frame_numbers);
	array_free(&runner.frames);
	array_free(&runner.stack);
	array_free(&runner.branches);
	array_free(&runner.data_source);
	array_free(&runner.registers[0]);
	array_free(&runner.registers[1]);
	listing_free(&runner.listing);
	count_reader_free(&runner.counts);
	count_table_free(&runner.earlier_counts);
	return result != READ_FAILED;
}

/* A recording's names must not become code. */
static void add_identifier(struct buffer *out, const char *name)
{
	for (; *name; name++)
		array_push(out, isalnum((unsigned char)*name) ? (uint8_t)*name : '_');
}

/* A parameter ends with _, as a field may be named like a keyword. */
static void add_fields(struct buffer *out, const struct tracepoint *format, bool as_values)
{
	for (const struct tracepoint_field *field = format->fields;
	     field < format->fields + format->field_count; field++) {
		if (text_starts_with(field->name, "common_"))
			continue;
		buffer_add_text(out, as_values ? ",\n          f\"" : "        ");
		if (as_values) {
			add_identifier(out, field->name);
			buffer_add_text(out, "={");
		}
		add_identifier(out, field->name);
		buffer_add_text(out, as_values ? "_}\"" : "_,\n");
	}
}

void python_script_generate(struct buffer *out, const struct recording *recording)
{
	buffer_add_text(
		out, "# Run it with: plumb script -s perf-script.py\n\n\n"
		     "def trace_begin():\n    print(\"in trace_begin\")\n\n\n"
		     "def trace_end():\n    print(\"in trace_end\")\n\n\n"
		     "def process_event(sample):\n"
		     "    print(sample[\"ev_name\"], sample[\"comm\"], sample.get(\"symbol\"))\n");
	array_for_each (event, &recording->events) {
		const struct tracepoint *format = tracing_data_format_of(recording, *event);

		if (!format)
			continue;
		buffer_add_text(out, "\n\ndef ");
		add_identifier(out, format->system);
		buffer_add_text(out, "__");
		add_identifier(out, format->name);
		buffer_add_text(
			out,
			"(\n        event_name, context, common_cpu, common_secs, common_nsecs, common_pid,\n"
			"        common_comm, common_callchain,\n");
		add_fields(out, format, false);
		buffer_add_text(
			out,
			"        perf_sample_dict):\n"
			"    print(event_name, common_cpu, f\"{common_secs}.{common_nsecs:09}\", common_pid, common_comm");
		add_fields(out, format, true);
		buffer_add_text(out, ")\n");
	}
}
