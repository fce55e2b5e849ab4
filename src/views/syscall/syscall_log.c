#include "views/syscall/syscall_log.h"

#include "base/clock.h"
#include "binary/symbols/symbols.h"
#include "perfdata/tracing_data.h"
#include "views/syscall/syscall_arguments.h"
#include "views/tracepoint/tracepoint_plain.h"
#include "views/tracepoint/tracepoint_text.h"

#include <errno.h>
#include <fnmatch.h>
#include <inttypes.h>

enum { FLUSH_AT = 64 * 1024, CALL_WIDTH = 70, STACK_INDENT = 39 };

#define NO_DURATION " (         ): "

struct syscall_log {
	FILE *out;
	int write_error;
	struct session *session;
	const struct syscall_log_settings *settings;
	struct syscall_tracer *tracer;
	struct syscall_totals totals;
	struct tracepoint_text *formatted;
	struct buffer text;
	struct frame_refs frames;
	uint64_t shown;
	bool has_started;
	uint64_t start_time;
};

static bool is_done(const struct syscall_log *log)
{
	return log->write_error ||
	       (log->settings->max_events && log->shown >= log->settings->max_events);
}

bool syscall_log_flush(struct syscall_log *log)
{
	if (log->formatted)
		tracepoint_text_fill_gaps(log->formatted, &log->text);
	if (!log->write_error && log->text.count &&
	    (!fwrite(log->text.items, log->text.count, 1, log->out) || fflush(log->out) != 0))
		log->write_error = errno;
	log->text.count = 0;
	return !is_done(log);
}

static bool takes_thread(const struct syscall_log_settings *settings, int32_t pid, int32_t tid,
			 int32_t cpu)
{
	bool is_hidden = settings->hidden.ranges.count &&
			 (number_set_takes(&settings->hidden, (uint32_t)pid) ||
			  number_set_takes(&settings->hidden, (uint32_t)tid));

	return !is_hidden && number_set_takes(&settings->pids, (uint32_t)pid) &&
	       number_set_takes(&settings->tids, (uint32_t)tid) &&
	       number_set_takes(&settings->cpus, (uint32_t)cpu);
}

/* Leaves the frames in the log. */
static bool is_deep_enough(struct syscall_log *log, struct stack stack)
{
	struct locations *locations = log->session->locations;

	locations_expand(locations, stack, log->session->max_stack, &log->frames);

	bool is_cut = log->frames.count &&
		      location_is_cut(&locations->all.items[array_last(&log->frames)->location]);

	return log->frames.count - is_cut >= log->settings->min_stack;
}

static void add_milliseconds(struct buffer *out, uint64_t nanoseconds, size_t width)
{
	uint64_t microseconds = (nanoseconds + 500) / 1000;

	buffer_add_decimal(out, microseconds / 1000, width - strlen(".000"));
	/* The leading 1 keeps the zeroes, and gives its place to the point. */
	buffer_add_decimal(out, 1000 + microseconds % 1000, 0);
	out->items[out->count - strlen(".000")] = '.';
}

static void add_time(struct syscall_log *log, uint64_t time)
{
	uint64_t base = log->settings->absolute_times ? 0 : log->start_time;

	add_milliseconds(&log->text, time > base ? time - base : 0, 10);
}

static void add_cpu(struct syscall_log *log, int32_t cpu)
{
	if (log->settings->shows_cpus && cpu >= 0)
		buffer_format(&log->text, " [%03d]", cpu);
}

static void add_thread(struct syscall_log *log, const char *comm, int32_t tid)
{
	struct buffer *out = &log->text;

	if (!log->settings->hides_comms) {
		buffer_add_text(out, comm);
		buffer_add_text(out, "/");
	}
	buffer_add_text(out, tid < 0 ? "-" : "");
	buffer_add_decimal(out, (uint64_t)llabs(tid), 0);
	buffer_add_text(out, " ");
}

static void end_line_and_add_stack(struct syscall_log *log)
{
	struct buffer *out = &log->text;

	buffer_add_text(out, "\n");
	array_for_each (ref, &log->frames) {
		const struct location *location =
			&log->session->locations->all.items[ref->location];
		const struct frame *frame = &location->names.frames[ref->depth];

		buffer_fill(out, ' ', STACK_INDENT);
		if (frame->function)
			buffer_add_text(out, frame->function);
		else
			buffer_format(out, "[%#" PRIx64 "]", location_shown_offset(location));
		if (frame->inlined || location->binary) {
			buffer_add_text(out, " (");
			buffer_add_text(out,
					frame->inlined ? "inlined" : location->binary->long_name);
			buffer_add_text(out, ")");
		}
		buffer_add_text(out, "\n");
	}
	log->shown++;
}

static void add_call(struct syscall_log *log, const struct traced_syscall *traced)
{
	const struct syscall *call = &traced->call;
	struct buffer *out = &log->text;
	bool has_entry = traced->step != SYSCALL_RETURNED_UNPAIRED;

	if (has_entry)
		add_time(log, call->entry_time);
	else
		buffer_add_text(out, "         ?");
	add_cpu(log, traced->cpu);
	if (traced->step == SYSCALL_RETURNED) {
		buffer_add_text(out, " (");
		add_milliseconds(out, call->exit_time - call->entry_time, 6);
		buffer_add_text(out, " ms): ");
	} else {
		buffer_add_text(out, NO_DURATION);
	}
	add_thread(log, traced->comm, call->tid);

	size_t end_of_call = out->count + CALL_WIDTH;

	buffer_add_text(out, has_entry ? "" : " ... [continued]: ");
	syscall_add_name(out, traced->type, call->number);
	buffer_add_text(out, "(");
	syscall_add_arguments(out, traced);
	buffer_add_text(out, ") ");
	buffer_fill(out, ' ', end_of_call - size_min(out->count, end_of_call));
	buffer_add_text(out, "= ");
	syscall_add_result(out, traced);
	end_line_and_add_stack(log);
}

/* As in perf, the summary takes in the calls that --failure, --duration and --min-stack hide. */
static void take_call(void *context, const struct traced_syscall *traced)
{
	struct syscall_log *log = context;
	const struct syscall_log_settings *settings = log->settings;
	const struct syscall *call = &traced->call;
	uint64_t duration =
		traced->step == SYSCALL_RETURNED ? call->exit_time - call->entry_time : 0;

	if (is_done(log) || !takes_thread(settings, call->pid, call->tid, traced->cpu))
		return;
	if (settings->only_summary || settings->with_summary)
		syscall_totals_add(&log->totals, traced);
	if (settings->only_summary || (settings->only_failures && !traced_syscall_error(traced)) ||
	    (settings->shortest_ns && duration <= settings->shortest_ns))
		return;
	if (is_deep_enough(log, traced->stack))
		add_call(log, traced);
}

static void take_loss(void *context, uint64_t count)
{
	struct syscall_log *log = context;

	if (!log->settings->only_summary)
		buffer_format(&log->text, "LOST %" PRIu64 " events!\n", count);
}

static bool takes_event(const struct syscall_log *log, const struct event *event)
{
	array_for_each (pattern, &log->settings->event_patterns)
		if (fnmatch(*pattern, event->name, 0) == 0)
			return true;
	return !log->settings->hides_other_events;
}

static bool is_major_fault(const struct sample *sample)
{
	return attr_is_software(&sample->event->attr, PERF_COUNT_SW_PAGE_FAULTS_MAJ);
}

/* Only code is known to be mapped, so the kind of any other address is a question mark. */
static void add_fault(struct syscall_log *log, const struct resolved_sample *resolved)
{
	const struct sample *sample = &resolved->sample;
	const struct mapping *code =
		mappings_find(&resolved->thread->process->mappings, sample->address);
	struct frame_list names = locations_names(log->session->locations, resolved->location);
	const struct location *place = &log->session->locations->all.items[resolved->location];
	const char *function = names.frames[names.count - 1].function;
	struct buffer *out = &log->text;

	buffer_add_text(out, is_major_fault(sample) ? "majfault [" : "minfault [");
	if (function && place->binary)
		buffer_format(out, "%s+0x%" PRIx64 "] => ", function,
			      symbols_at(place->binary, place->offset).offset);
	else
		buffer_format(out, "0x%" PRIx64 "] => ", sample->ip);
	if (code)
		buffer_format(out, "%s@", code->binary->long_name);
	buffer_format(out, "0x%" PRIx64 " (%c%c)", sample->address + (code ? code->to_offset : 0),
		      code ? 'x' : '?', sample_in_kernel(sample) ? 'k' : '.');
}

static void add_event(struct syscall_log *log, const struct sample *sample,
		      const struct tracepoint *format)
{
	buffer_format(&log->text, "%s(", sample->event->name);
	if (format && log->formatted)
		tracepoint_text_leave_gap(log->formatted, &log->text, sample);
	else if (format)
		tracepoint_plain_add_as_arguments(&log->text, format, sample->raw);
	buffer_add_text(&log->text, ")");
}

static struct calling_thread *count_event(struct syscall_log *log, const struct thread *thread)
{
	return syscall_totals_add_event(&log->totals, thread->pid, thread->tid, thread->comm);
}

static void take_event(struct syscall_log *log, const struct resolved_sample *resolved)
{
	const struct syscall_log_settings *settings = log->settings;
	const struct sample *sample = &resolved->sample;
	const struct tracepoint *format =
		tracing_data_format_of(log->session->recording, sample->event);
	bool is_fault = settings->shows_faults && attr_is_page_fault(&sample->event->attr);
	uint64_t run_time;

	if (!takes_thread(settings, sample->pid, sample->tid, sample->cpu))
		return;
	if (settings->summary.shows_run_time && text_equals(sample->event->name, RUN_TIME_EVENT)) {
		if (tracepoint_field_unsigned(tracepoint_find_field(format, "runtime"), sample->raw,
					      0, &run_time))
			count_event(log, resolved->thread)->run_time += run_time;
		return;
	}
	if (is_fault) {
		struct calling_thread *thread = count_event(log, resolved->thread);

		++*(is_major_fault(sample) ? &thread->major_faults : &thread->minor_faults);
	}
	if (settings->only_summary || !(is_fault || takes_event(log, sample->event)) ||
	    !is_deep_enough(log, session_stack(log->session, resolved)))
		return;
	add_time(log, sample->time);
	add_cpu(log, sample->cpu);
	buffer_add_text(&log->text, is_fault ? " ( 0.000 ms): " : log->tracer ? NO_DURATION : " ");
	add_thread(log, resolved->thread->comm, sample->tid);
	if (is_fault)
		add_fault(log, resolved);
	else
		add_event(log, sample, format);
	end_line_and_add_stack(log);
}

struct syscall_log *syscall_log_new(FILE *out, struct session *session, struct syscall_table *calls,
				    struct gaps *gaps, const struct syscall_log_settings *settings)
{
	struct syscall_log *log = allocate_zeroed(1, sizeof *log);

	log->out = out;
	log->session = session;
	log->settings = settings;
	log->totals.merges_threads = settings->summary.merges_threads;
	if (settings->follows_formats)
		log->formatted = tracepoint_text_new(session);
	if (calls)
		log->tracer = syscall_tracer_new(
			session, calls, gaps, (struct syscall_sink){ log, take_call, take_loss });
	return log;
}

static void take_sample(struct syscall_log *log, const struct resolved_sample *resolved)
{
	if (!log->has_started)
		log->start_time = resolved->sample.time;
	log->has_started = true;
	if (!log->tracer || !syscall_tracer_add(log->tracer, resolved))
		take_event(log, resolved);
}

bool syscall_log_run(struct syscall_log *log, struct error *error)
{
	const struct syscall_log_settings *settings = log->settings;
	enum read_result result = READ_ONE;
	struct resolved_sample resolved;

	while (!is_done(log) &&
	       (result = session_next(log->session, &resolved, error)) == READ_ONE) {
		take_sample(log, &resolved);
		if (log->text.count >= FLUSH_AT)
			syscall_log_flush(log);
	}
	if (log->tracer)
		syscall_tracer_finish(log->tracer);
	if (settings->only_summary || settings->with_summary) {
		syscall_totals_sort(&log->totals);
		syscall_summary_add(&log->text, &log->totals, &settings->summary);
	}
	syscall_log_flush(log);
	/* Whoever was reading has seen enough. */
	if (log->write_error && log->write_error != EPIPE)
		return fail(error, "cannot write the trace: %s", strerror(log->write_error));
	return result != READ_FAILED;
}

void syscall_log_free(struct syscall_log *log)
{
	if (!log)
		return;
	syscall_tracer_free(log->tracer);
	if (log->formatted)
		tracepoint_text_free(log->formatted);
	syscall_totals_free(&log->totals);
	array_free(&log->text);
	array_free(&log->frames);
	free(log);
}
