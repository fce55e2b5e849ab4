#include "views/lock/lock_table.h"

#include "analysis/profile/frame_names.h"
#include "base/statistics.h"
#include "views/text/csv_text.h"
#include "views/text/duration.h"
#include "views/text/stack_text.h"

enum { USUAL_STACKS = 3 };

const char *const lock_measure_names[LOCK_MEASURES] = { "acquired",   "contended", "avg_wait",
							"wait_total", "wait_max",  "wait_min" };

static const char *const titles[LOCK_MEASURES] = { "acquired",	 "contended", "avg wait",
						   "total wait", "max wait",  "min wait" };

struct printer {
	const struct contention *contention;
	const struct lock_layout *layout;
	struct buffer text;
	struct arena arena;
};

static int width_of(enum lock_measure measure)
{
	return measure <= LOCK_CONTENDED ? 10 : 12;
}

static void add_heading(struct printer *printer)
{
	const struct lock_layout *layout = printer->layout;
	const char *separator = layout->separator;
	struct buffer *out = &printer->text;

	if (separator)
		buffer_add_text(out, "# output: ");
	else if (layout->is_report)
		buffer_format(out, "%20s ", "Name");
	for (size_t i = 0; i < layout->columns.count; i++)
		buffer_format(out, "%*s%s ", separator ? 0 : width_of(layout->columns.items[i]),
			      titles[layout->columns.items[i]], separator ? separator : "");
	if (separator && layout->grouping == BY_LOCK)
		buffer_format(out, "address%s symbol%s type\n", separator, separator);
	else if (separator && layout->grouping == BY_THREAD)
		buffer_format(out, "pid%s comm\n", separator);
	else if (separator)
		buffer_format(out, "type%s caller%s%s\n", separator,
			      layout->shows_stacks ? separator : "",
			      layout->shows_stacks ? " stacktrace" : "");
	else
		buffer_format(out, "%s\n\n",
			      layout->is_report		      ? ""
			      : layout->grouping == BY_LOCK   ? "           address   symbol"
			      : layout->grouping == BY_THREAD ? "         pid   comm"
							      : "        type   caller");
}

static const char *caller_of(struct printer *printer, const struct contention_key *key)
{
	struct locations *locations = printer->contention->session->locations;

	if (key->caller == NO_STACK)
		return "Unknown";

	const struct location *location = &locations->all.items[key->caller];
	uint32_t depth = location->in_kernel ? (uint32_t)location->names.count - 1 : 0;
	const struct frame *frame = &location->names.frames[depth];

	if (location->in_kernel && frame->function)
		return arena_format(&printer->arena, "%s+%#" PRIx64, frame->function,
				    frame->symbol_offset + location->is_return_address);
	return name_frame(locations, (struct frame_ref){ key->caller, depth }, &printer->arena)
		.function;
}

static void add_field(struct printer *printer, const char *text, bool is_last)
{
	csv_add_text(&printer->text, text, printer->layout->separator, '_');
	if (!is_last)
		buffer_format(&printer->text, "%s ", printer->layout->separator);
}

static void add_subject_as_fields(struct printer *printer, const struct contention_key *key)
{
	const struct lock *lock = &printer->contention->locks.items[key->lock];
	enum lock_grouping grouping = printer->layout->grouping;
	bool has_stack = grouping == BY_CALLER && printer->layout->shows_stacks;
	struct buffer stack = { 0 };

	if (grouping == BY_THREAD) {
		add_field(printer, arena_format(&printer->arena, "%d", key->thread->tid), false);
		add_field(printer, key->thread->comm, true);
	} else if (grouping == BY_LOCK) {
		add_field(printer, arena_format(&printer->arena, "%" PRIx64, lock->address), false);
		add_field(printer, lock->name, false);
		add_field(printer, key->type, true);
	} else {
		add_field(printer, key->type, false);
		add_field(printer, caller_of(printer, key), !has_stack);
	}
	if (has_stack && key->stack != NO_STACK)
		stack_text_add_line(&stack, printer->contention->session,
				    contention_stack(printer->contention, key->stack),
				    (size_t)printer->layout->most_frames);
	if (has_stack)
		add_field(printer, buffer_text(&stack), true);
	array_free(&stack);
}

static void add_subject(struct printer *printer, const struct contention_key *key)
{
	const struct lock *lock = &printer->contention->locks.items[key->lock];
	struct buffer *out = &printer->text;

	if (printer->layout->grouping == BY_THREAD)
		buffer_format(out, "  %10d   %s", key->thread->tid, key->thread->comm);
	else if (printer->layout->grouping == BY_CALLER)
		buffer_format(out, "  %10s   %s", key->type, caller_of(printer, key));
	else
		buffer_format(out, "  %016" PRIx64 "   %s (%s)", lock->address, lock->name,
			      key->type);
	if (printer->layout->grouping == BY_LOCK && lock->process)
		buffer_format(out, " in %s %d", lock->comm, lock->process->pid);
}

static void add_row(struct printer *printer, const struct lock_row *row)
{
	const struct lock_layout *layout = printer->layout;
	const struct lock *lock = &printer->contention->locks.items[row->first->lock];
	struct buffer *out = &printer->text;

	if (layout->is_report && layout->grouping == BY_LOCK && !*lock->name)
		buffer_format(out, "%20" PRIx64 " ", lock->address);
	else if (layout->is_report)
		buffer_format(out, "%20s ",
			      layout->grouping == BY_THREAD ? row->first->thread->comm
							    : lock->name);
	for (size_t i = 0; i < layout->columns.count; i++) {
		enum lock_measure measure = layout->columns.items[i];
		uint64_t value = lock_measure_of(&row->totals, measure);

		if (layout->separator)
			buffer_format(out, "%" PRIu64 "%s ", value, layout->separator);
		else if (measure <= LOCK_CONTENDED)
			buffer_format(out, "%*" PRIu64 " ", width_of(measure), value);
		else
			buffer_format(out, "%*s ", width_of(measure), duration_text(value, 2).text);
	}
	if (layout->separator)
		add_subject_as_fields(printer, row->first);
	else if (!layout->is_report)
		add_subject(printer, row->first);
	buffer_add_text(out, "\n");
}

static void add_stack(struct printer *printer, uint32_t id, bool is_in_full)
{
	struct session *session = printer->contention->session;
	size_t limit = (size_t)printer->layout->most_frames;

	if (id == NO_STACK) {
		buffer_add_text(&printer->text, is_in_full ? " [not seen]\n" : "[not seen]\n");
		return;
	}

	struct stack stack = contention_stack(printer->contention, id);

	if (!is_in_full)
		stack_text_add_line(
			&printer->text, session,
			stack_from(stack, session_read_stack(session, stack, CAUSE_LOCK).place),
			limit);
	buffer_add_text(&printer->text, "\n");
	if (is_in_full)
		stack_text_add_lines(&printer->text, session, stack, limit, "\t\t\t");
}

/* Each has its share of the row's time. */
static void add_stacks(struct printer *printer, const struct lock_row *row, enum lock_grouping side)
{
	struct lock_rows stacks = lock_row_split(printer->contention, row, side, LOCK_TOTAL);
	bool is_in_full = printer->layout->shows_stacks;
	uint64_t left = row->totals.total;

	array_for_each (stack, &stacks) {
		if (!is_in_full && stack - stacks.items == USUAL_STACKS) {
			buffer_format(
				&printer->text, "%22.1f%%  in %zu more stacks, which -v shows\n",
				percent_of(left, row->totals.total), stacks.count - USUAL_STACKS);
			break;
		}
		buffer_format(&printer->text, "%22.1f%%  %s",
			      percent_of(stack->totals.total, row->totals.total),
			      side == BY_WAITER_STACK ? "waited in:" : "released by:");
		if (!is_in_full)
			buffer_add_text(&printer->text, side == BY_WAITER_STACK ? "   " : " ");
		add_stack(printer,
			  side == BY_WAITER_STACK ? stack->first->stack : stack->first->releaser,
			  is_in_full);
		left -= stack->totals.total;
	}
	lock_rows_free(&stacks);
}

void lock_table_print(FILE *out, const struct contention *contention, const struct lock_row *all,
		      const struct lock_layout *layout)
{
	struct printer printer = { contention, .layout = layout };
	struct lock_rows rows = lock_row_split(contention, all, layout->grouping, layout->order);

	if (!layout->quiet)
		add_heading(&printer);
	for (size_t i = 0; i < rows.count && (!layout->most_rows || i < layout->most_rows); i++) {
		const struct lock_row *row = &rows.items[i];
		bool is_futex = contention->locks.items[row->first->lock].process;

		add_row(&printer, row);
		if (layout->separator || layout->is_report || layout->quiet)
			continue;
		if (layout->shows_stacks || (is_futex && layout->grouping == BY_LOCK))
			add_stacks(&printer, row, BY_WAITER_STACK);
		if (is_futex && (layout->shows_stacks || layout->grouping == BY_LOCK))
			add_stacks(&printer, row, BY_RELEASER_STACK);
	}
	fputs(buffer_text(&printer.text), out);
	lock_rows_free(&rows);
	array_free(&printer.text);
	arena_free(&printer.arena);
}
