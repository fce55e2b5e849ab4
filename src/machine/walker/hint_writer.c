#include "machine/walker/hint_writer.h"

#include "binary/rules/rules.h"
#include "machine/state/machine.h"
#include "unwind/walk/hint.h"

enum { LARGEST_OUTER_SIZE = 512 << 10, SMALLEST_HINTED_LEAF = 2048 };

/* Returns whether it was news. */
static bool publish(struct walk_hints *hints, uint64_t key, struct frame_hint hint)
{
	struct frame_hint *set = hints->frames[hint_slot(key, FRAME_HINT_BITS)];
	struct frame_hint *place = set[1].key == key ? &set[1] : &set[0];

	hint.key = key;
	if (memcmp(place, &hint, sizeof hint) == 0)
		return false;
	if (place->key != key)
		set[1] = set[0];
	*place = hint;
	return true;
}

static struct frame_hint hint_at(const struct chained_code *code, uint64_t address, bool after_call)
{
	return hint_of_rule(unwind_rule_in_use(code->cache, code->space, address, after_call),
			    code->arch);
}

/* A search gets out of a small frame quickly, and there are too many addresses that a sample can
 * have. But what is left over in the frame can mislead it, and it cannot tell where a caller's
 * frame starts if the return address may be saved anywhere. */
static bool publish_leaf(struct walk_hints *hints, const struct walk_report *report,
			 const struct chained_code *code, const struct chain *unwound)
{
	struct frame_hint hint = hint_at(code, report->pc, false);
	bool is_small = hint.kind == HINT_FROM_SP ? hint.cfa_offset < SMALLEST_HINTED_LEAF
						  : report->fp - report->sp < SMALLEST_HINTED_LEAF;
	bool search_will_do =
		is_small && unwound->stop != STOP_COPY_ENDED && !arch_has_link_register(code->arch);

	if (unwound->count == 1 && unwound->stop == STOP_ROOT)
		hint = (struct frame_hint){ .kind = HINT_ROOT };
	else if (hint.kind == HINT_OPAQUE || search_will_do)
		return false;
	return publish(hints, interrupted_key(report->space, report->pc), hint);
}

static bool publish_frames(struct walk_hints *hints, const struct walk_report *report,
			   const struct chained_code *code, const struct chain *unwound,
			   uint64_t last_pc)
{
	const uint64_t *addresses = unwound->addresses;
	size_t last = unwound->count - 1;
	bool has_news = publish_leaf(hints, report, code, unwound);
	bool is_interrupted = false;
	/* What a fiber's first function returns to is no frame, but is where BPF can stop. */
	bool is_planted = unwound->stop == STOP_ROOT && last_pc - addresses[last] > 1 && last_pc &&
			  unwind_rule_in_use(code->cache, code->space, last_pc - 1, true)->planted;

	for (size_t i = 1; i <= last; i++) {
		if (addresses[i] == addresses[i - 1] && i > 1 && i < last)
			continue;

		struct frame_hint hint = hint_at(code, addresses[i], !is_interrupted);

		if (i == last && unwound->stop == STOP_ROOT && !is_planted && last_pc)
			hint = (struct frame_hint){ .kind = HINT_ROOT };
		if (!is_interrupted)
			has_news |=
				publish(hints,
					return_address_key(report->space,
							   addresses[i] + !hint.is_signal_frame),
					hint);
		is_interrupted = hint.is_signal_frame;
	}
	if (is_planted)
		has_news |= publish(hints, return_address_key(report->space, last_pc),
				    (struct frame_hint){ .kind = HINT_ROOT });
	return has_news;
}

static struct process_hint *hint_for_process(struct walk_hints *hints, uint64_t space)
{
	struct process_hint *hint = &hints->processes[hint_slot(space, PROCESS_HINT_BITS)];

	if (hint->space != space)
		*hint = (struct process_hint){ .space = space, .dense_limit = LARGEST_DENSE_STACK };
	return hint;
}

/* A stack ends in Go's code if it is a goroutine's, or is cut where the runtime changes stacks. */
static bool publish_go(struct walk_hints *hints, const struct walk_report *report,
		       const struct process *process, uint64_t outermost)
{
	const struct mapping *mapping = mappings_find(&process->mappings, outermost);
	struct go_layout layout =
		mapping ? rules_go_layout(mapping->binary) : (struct go_layout){ 0 };

	if (layout.goroutine_in_m)
		hint_for_process(hints, report->space)->go = layout;
	return layout.goroutine_in_m;
}

static bool is_sparse(const struct walk_report *report, const struct chain *unwound)
{
	return !report->has_walked && unwound->stop == STOP_ROOT &&
	       report->copied_size > SMALL_STACK &&
	       report->copied_size / LARGEST_DENSE_FRAME > unwound->count;
}

void hint_writer_learn(struct walk_hints *hints, const struct walk_report *report,
		       struct process *process, const struct chained_code *code,
		       const struct chain *unwound, uint64_t last_pc)
{
	bool lacked_bytes = unwound->stop == STOP_COPY_ENDED;
	/* A hint cannot say which words of its frames such a runtime needs. */
	bool can_be_walked =
		is_sparse(report, unwound) && !runtimes_use_native_stack(&process->runtimes);
	bool has_news = false;

	if (!unwound->count)
		return;
	if (!report->knows_go && (report->has_walked || unwound->stop != STOP_ROOT))
		has_news =
			publish_go(hints, report, process, unwound->addresses[unwound->count - 1]);
	if (can_be_walked) {
		struct process_hint *hint = hint_for_process(hints, report->space);

		hint->dense_limit = hint->dense_limit ? SMALL_STACK : 0;
	}
	if (report->lacked_hints || lacked_bytes || can_be_walked)
		has_news |= publish_frames(hints, report, code, unwound, last_pc);
	if (!lacked_bytes || has_news || report->knows_go)
		return;

	/* BPF knew all that there is to know of these frames, and still left out some of them. */
	struct process_hint *hint = hint_for_process(hints, report->space);

	if (!report->has_walked)
		hint->dense_limit = 0; /* one stack lies within another, so a top proves nothing */
	else if (hint->outer_size < LARGEST_OUTER_SIZE && !report->lacked_hints)
		hint->outer_size = 2 * (hint->outer_size ? hint->outer_size : USUAL_OUTER_SIZE);
}
