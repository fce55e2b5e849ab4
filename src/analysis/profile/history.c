#include "analysis/profile/history.h"

#include "base/statistics.h"

#include <inttypes.h>

enum { LONGEST_LOOP = 16, LONGEST_CALL_INSTRUCTION = 15 };

static struct branch_end_totals *totals_at(struct history *history, uint32_t location)
{
	array_grow_zeroed(&history->totals, location + (size_t)1);
	return &history->totals.items[location];
}

/* As in perf, the target tells of the kind of branch, and the source of the time up to it. */
static void count_branch(struct history *history, const struct branch *branch, uint32_t to,
			 uint32_t from)
{
	struct branch_end_totals *totals = totals_at(history, to);

	totals->taken++;
	totals->with_prediction += branch->predicted || branch->mispredicted;
	totals->predicted += branch->predicted;
	totals->aborted += branch->aborted;
	if (branch->type == PERF_BR_COND)
		(*(branch->to > branch->from ? &totals->forwards : &totals->backwards))++;
	else
		totals->types |= UINT32_C(1) << branch->type;
	totals = totals_at(history, from);
	totals->timed += branch->cycles != 0;
	totals->cycles += branch->cycles;
}

static bool repeats(const uint32_t *body, size_t length, const uint32_t *at, const uint32_t *end)
{
	return (size_t)(end - at) >= length && memcmp(body, at, length * sizeof *at) == 0;
}

/* A run of branches that repeats at once is kept once, and its first source gets the count. */
static void fold_loops(struct history *history, struct locations *locations)
{
	uint32_t *kept = history->stack.items, *next = kept, *end = kept + history->stack.count;

	while (next < end) {
		size_t length = 2, iterations = 1;

		while (length <= 2 * LONGEST_LOOP && (size_t)(end - next) >= length &&
		       !repeats(next, length, next + length, end))
			length += 2;
		if (length > 2 * LONGEST_LOOP || (size_t)(end - next) < length)
			length = 2;
		while (repeats(next, length, next + iterations * length, end))
			iterations++;
		memmove(kept, next, length * sizeof *kept);
		if (iterations > 1) {
			uint32_t loop = locations_of_loop(locations, kept[1]);
			struct branch_end_totals *totals = totals_at(history, loop);

			totals->loops++;
			totals->iterations += iterations;
			totals->plain_source = kept[1];
			kept[1] = loop;
		}
		kept += length;
		next += iterations * length;
	}
	history->stack.count = (size_t)(kept - history->stack.items);
}

static bool is_call_of(const struct location *source, const struct location *caller)
{
	return source->binary == caller->binary && !location_is_cut(caller) &&
	       caller->offset - source->offset < LONGEST_CALL_INSTRUCTION;
}

/* Those callers whose calls are not among the branches already. */
static void add_callers(struct history *history, const struct locations *locations,
			struct stack stack)
{
	const struct location *all = locations->all.items;
	size_t next = history->stack.count ? 1 : 0;

	for (size_t source = 1; source < history->stack.count && next < stack.count; source += 2)
		next += is_call_of(&all[history->stack.items[source]], &all[stack.locations[next]]);
	for (; next < stack.count; next++)
		array_push(&history->stack, stack.locations[next]);
}

struct stack history_of_sample(struct history *history, struct session *session,
			       const struct resolved_sample *resolved)
{
	const struct process *process = resolved->thread->process;
	struct locations *locations = session->locations;

	history->stack.count = 0;
	array_reserve(&history->stack, 1);
	for (struct cursor branches = resolved->sample.branches; branches.left;) {
		struct branch branch = branch_next(&branches);

		if (branch_is_empty(&branch))
			continue;

		uint32_t to = locations_of_branch(locations, process, branch.to, BRANCH_TARGET);
		uint32_t from = locations_of_branch(locations, process, branch.from, BRANCH_SOURCE);

		count_branch(history, &branch, to, from);
		array_push(&history->stack, to);
		array_push(&history->stack, from);
	}
	fold_loops(history, locations);
	add_callers(history, locations, session_stack(session, resolved));
	return (struct stack){ history->stack.items, history->stack.count };
}

static uint64_t average(uint64_t sum, uint64_t count)
{
	return (sum + count / 2) / count;
}

/* Each word has a space in front. */
static void add_words(struct buffer *out, const struct branch_end_totals *totals)
{
	if (totals->forwards)
		buffer_add_text(out, " COND_FWD");
	if (totals->backwards)
		buffer_add_text(out, " COND_BWD");
	for (unsigned type = 0; type < BRANCH_TYPE_COUNT; type++)
		if ((totals->types >> type & 1) && *branch_type_name(type))
			buffer_format(out, " %s", branch_type_name(type));
	if (totals->predicted < totals->with_prediction)
		buffer_format(out, " predicted:%.1f%%",
			      percent_of(totals->predicted, totals->with_prediction));
	if (totals->aborted)
		buffer_format(out, " abort:%.1f%%", percent_of(totals->aborted, totals->taken));
	if (totals->timed)
		buffer_format(out, " cycles:%" PRIu64, average(totals->cycles, totals->timed));
}

void history_add_note(struct buffer *out, const struct history *history,
		      const struct locations *locations, uint32_t location)
{
	const struct location *place = &locations->all.items[location];
	size_t start = out->count;

	if (!place->branch_end) {
		buffer_add_text(out, location_is_cut(place) ? "" : " (calltrace)");
		return;
	}

	const struct branch_end_totals *totals = &history->totals.items[location];

	buffer_add_text(out, " ");
	add_words(out, totals->loops ? &history->totals.items[totals->plain_source] : totals);
	if (totals->loops)
		buffer_format(out, " iter:%" PRIu64, average(totals->iterations, totals->loops));
	if (out->count == start + 1) {
		out->count = start;
		return;
	}
	out->items[start + 1] = '(';
	buffer_add_text(out, ")");
}

void history_free(struct history *history)
{
	array_free(&history->totals);
	array_free(&history->stack);
}
