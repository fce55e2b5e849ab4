#include "views/script/script_text.h"

#include "base/clock.h"
#include "base/draft.h"
#include "base/file.h"
#include "views/header/record_text.h"
#include "views/script/script_traced.h"
#include "views/tracepoint/tracepoint_text.h"

#include <errno.h>
#include <inttypes.h>

enum { FLUSH_AT = 64 * 1024 };

struct event_output {
	struct event_fields fields;
	struct draft file; /* only if each event has its own */
};

struct printer {
	FILE *out;
	struct session *session;
	const struct script_layout *layout;
	ARRAY(struct event_output) by_event;
	struct field_input input; /* what all samples share */
	size_t data_source_width, call_width;
	struct call_filter calls;
	uint64_t first_time, latest_time;
	struct buffer text;
	struct script_frames frames;
	struct script_code code;
	struct arena paths;
};

static uint64_t time_as_shown(struct printer *printer, uint64_t time)
{
	uint64_t before = printer->latest_time ? printer->latest_time : time;

	printer->first_time = printer->first_time ? printer->first_time : time;
	printer->latest_time = time;
	if (printer->layout->since_previous)
		return time > before ? time - before : 0;
	return printer->layout->since_first && time >= printer->first_time
		       ? time - printer->first_time
		       : time;
}

static void add_fields(struct printer *printer, const struct resolved_sample *resolved,
		       bool is_sample)
{
	const struct event *event = resolved->sample.event;
	const struct event_fields *fields = &printer->by_event.items[event->index].fields;
	struct field_input *input = &printer->input;

	input->resolved = resolved;
	input->effects = fields->effects;
	input->has_stack = (fields->effects & SHOWS_CODE) && event_has_stacks(event) &&
			   !printer->layout->hide_stacks;
	input->time = time_as_shown(printer, resolved->sample.time);
	array_for_each (field, &fields->all)
		if ((*field)->print && (is_sample || (*field)->is_for_all_records))
			(*field)->print(&printer->text, input);
	if (is_sample && fields->all.count)
		buffer_add_text(&printer->text, "\n");
}

static bool open_own_file(struct printer *printer, const struct event *event, struct draft *file,
			  struct error *error)
{
	char *path = arena_format(&printer->paths, "%s.%s.dump", printer->layout->split_from,
				  event->name);

	for (char *slash = path + strlen(printer->layout->split_from);
	     (slash = strchr(slash, '/'));)
		*slash = '_';
	return draft_open(file, (struct draft_settings){ .path = path }, error);
}

/* The fields that one event may lack, as others have them. */
static uint64_t optional_fields(const struct recording *recording)
{
	if (recording->auxtrace.type)
		return UINT64_MAX;
	return recording_has_field(recording, PERF_SAMPLE_BRANCH_STACK) ? PERF_SAMPLE_BRANCH_STACK
									: 0;
}

/* A dummy event has no samples, but its records are shown like those of the others. */
static bool learn_event(struct printer *printer, const struct event *event, struct error *error)
{
	const struct script_layout *layout = printer->layout;
	bool is_dummy = attr_is_software(&event->attr, PERF_COUNT_SW_DUMMY);
	struct event_output *output = &printer->by_event.items[event->index];

	printer->input.event_name_width =
		(int)size_max((size_t)printer->input.event_name_width, strlen(event->name));
	if (!field_choice_apply(&layout->fields, event, layout->hide_stacks,
				optional_fields(printer->session->recording), &output->fields,
				error))
		return is_dummy;
	return is_dummy || !layout->split_from ||
	       open_own_file(printer, event, &output->file, error);
}

/* A pipe can announce events at any time. */
static bool learn_new_events(struct printer *printer, struct error *error)
{
	const struct recording *recording = printer->session->recording;

	for (size_t index; (index = printer->by_event.count) < recording->events.count;) {
		array_push(&printer->by_event, (struct event_output){ 0 });
		if (!learn_event(printer, recording->events.items[index], error))
			return false;
	}
	return true;
}

static bool is_shown(const struct shown_records *shown, uint32_t type)
{
	switch (type) {
	case PERF_RECORD_COMM:
	case PERF_RECORD_FORK:
	case PERF_RECORD_EXIT:
		return shown->tasks;
	case PERF_RECORD_MMAP:
	case PERF_RECORD_MMAP2:
		return shown->mappings;
	case PERF_RECORD_SWITCH:
	case PERF_RECORD_SWITCH_CPU_WIDE:
		return shown->switches;
	case PERF_RECORD_LOST:
	case PERF_RECORD_LOST_SAMPLES:
		return shown->losses;
	case PERF_RECORD_KSYMBOL:
	case PERF_RECORD_BPF_EVENT:
		return shown->bpf;
	default:
		return (type == PERF_RECORD_NAMESPACES && shown->namespaces) ||
		       (type == PERF_RECORD_CGROUP && shown->cgroups) ||
		       (type == PERF_RECORD_TEXT_POKE && shown->text_pokes) ||
		       (type == RECORD_FINISHED_ROUND && shown->rounds);
	}
}

/* As in perf, the name is that of the thread which the record is about. */
static struct thread thread_of_record(struct printer *printer, const struct record *record,
				      struct record_origin *origin)
{
	struct cursor body = record->body;
	int32_t pid = origin->pid, tid = origin->tid;
	struct comm_record comm;
	struct task_record task;

	if (record->type == PERF_RECORD_MMAP || record->type == PERF_RECORD_MMAP2 ||
	    record->type == PERF_RECORD_COMM || record->type == PERF_RECORD_NAMESPACES) {
		pid = (int32_t)cursor_u32(&body);
		tid = (int32_t)cursor_u32(&body);
	} else if ((record->type == PERF_RECORD_FORK || record->type == PERF_RECORD_EXIT) &&
		   record_decode_task(record, &task)) {
		pid = record->type == PERF_RECORD_FORK ? task.parent_pid : task.pid;
		tid = record->type == PERF_RECORD_FORK ? task.parent_tid : task.tid;
	}
	if (!record->event->attr.sample_id_all)
		*origin = (struct record_origin){ pid, .tid = tid };
	if (record->type == PERF_RECORD_COMM && record_decode_comm(record, &comm))
		return (struct thread){ .comm = text_printable(&printer->paths, comm.name) };
	return *machine_thread(printer->session->machine, tid ? pid : 0, tid);
}

static void flush(struct printer *printer, bool is_urgent)
{
	(is_urgent ? tracepoint_text_fill_gaps
		   : tracepoint_text_fill_gaps_later)(printer->input.trace, &printer->text);
	if (printer->text.count)
		fwrite(printer->text.items, 1, printer->text.count, printer->out);
	printer->text.count = 0;
}

static bool print_gap(struct printer *printer, const struct record *record)
{
	struct auxtrace_error gap;
	struct arena arena = { 0 };

	if (!auxtrace_error_decode(record->body, &gap))
		return false;
	buffer_add_text(&printer->text, " instruction trace error type 1 time ");
	if (gap.time)
		buffer_format(&printer->text, "%" PRIu64 ".%09" PRIu64, gap.time / NS_PER_SECOND,
			      gap.time % NS_PER_SECOND);
	else
		buffer_add_text(&printer->text, "0");
	buffer_format(&printer->text, " cpu %d pid %d tid %d ip %#" PRIx64 " code %u: %s\n",
		      gap.cpu, gap.pid, gap.tid, gap.ip, gap.code,
		      text_printable(&arena, gap.message));
	arena_free(&arena);
	if (printer->text.count >= FLUSH_AT || printer->layout->split_from)
		flush(printer, true);
	return true;
}

static bool print_record(void *context, const struct recording *recording,
			 const struct record *record)
{
	struct printer *printer = context;
	struct record_origin origin;

	(void)recording;
	if (record->type == RECORD_AUXTRACE_ERROR)
		return print_gap(printer, record);
	if (!is_shown(&printer->layout->records, record->type))
		return true;
	if (record->event && record->event->index < printer->by_event.count &&
	    record_decode_origin(record, &origin)) {
		struct thread thread = thread_of_record(printer, record, &origin);
		const struct resolved_sample resolved = {
			{ record->event, record->misc, origin.pid, origin.tid, (int32_t)origin.cpu,
			  .time = origin.time },
			.thread = &thread,
		};

		if (!number_set_takes(&printer->session->filter.cpus, origin.cpu))
			return true;
		add_fields(printer, &resolved, false);
	}
	record_text_add(&printer->text, record);
	if (printer->text.count >= FLUSH_AT || printer->layout->split_from)
		flush(printer, true);
	return true;
}

static bool write_to_own_file(struct printer *printer, const struct draft *file,
			      struct error *error)
{
	tracepoint_text_fill_gaps(printer->input.trace, &printer->text);

	size_t size = printer->text.count;

	printer->text.count = 0;
	return file_write_all(file->fd, printer->text.items, size) ||
	       fail(error, "cannot write %s: %s", file->settings.path, strerror(errno));
}

static bool print_samples(struct printer *printer, struct error *error)
{
	struct session *session = printer->session;
	/* The other end of a pipe may be a recorder that takes its time. */
	size_t flush_at =
		session->modified.tv_sec && !printer->layout->shares_output ? FLUSH_AT : 0;
	enum read_result result = READ_ONE;
	struct resolved_sample resolved;

	while (!ferror(printer->out) &&
	       (result = session_next(session, &resolved, error)) == READ_ONE) {
		if (!learn_new_events(printer, error))
			return false;
		if (printer->calls.names->values.count &&
		    !call_filter_takes(&printer->calls, session, &resolved))
			continue;

		const struct draft *file =
			&printer->by_event.items[resolved.sample.event->index].file;

		add_fields(printer, &resolved, true);
		if (file->name && !write_to_own_file(printer, file, error))
			return false;
		if (printer->text.count + tracepoint_text_backlog(printer->input.trace) >= flush_at)
			flush(printer, !flush_at || printer->layout->split_from);
	}
	return result != READ_FAILED;
}

bool script_text_print(FILE *out, struct session *session, const struct script_layout *layout,
		       struct error *error)
{
	struct printer printer = {
		out,
		session,
		layout,
		.input = { .nanoseconds = layout->nanoseconds,
			   .is_compact = layout->is_compact,
			   .data_source_width = &printer.data_source_width,
			   .call_width = &printer.call_width,
			   .binary_width = layout->binary_width,
			   .frames = &printer.frames,
			   .code = &printer.code,
			   .trace = tracepoint_text_new(session) },
		.frames = { session, layout->full_source_path, layout->shows_kernel_path,
			    .last_functions = &layout->last_functions },
		.calls.names = &layout->graph_functions,
		.code = { session, .most_blocks = layout->most_blocks },
	};

	session_add_stage(session, (struct stage){ &printer, .take_record = print_record });

	bool printed = learn_new_events(&printer, error) && print_samples(&printer, error);

	flush(&printer, true);
	array_for_each (output, &printer.by_event) {
		printed = printed && draft_publish(&output->file, error);
		if (printed && output->file.name)
			notify(session->notices, "wrote %s", output->file.settings.path);
		draft_close(&output->file);
		array_free(&output->fields.all);
	}
	tracepoint_text_free(printer.input.trace);
	array_free(&printer.by_event);
	map_free(&printer.calls.depth_by_tid);
	script_frames_free(&printer.frames);
	script_code_free(&printer.code);
	array_free(&printer.text);
	arena_free(&printer.paths);
	return printed;
}
