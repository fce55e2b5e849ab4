#include "machine/walker/language_walk.h"

struct guided_walk {
	const struct process *process;
	struct runtime_sample sample;
	struct mapping mapping; /* of the latest frame */
};

static void drop_from(struct hosted_frames *frames, size_t host)
{
	while (frames->count && array_last(frames)->host >= host)
		frames->count--;
}

static enum guidance leave_frame(void *context, struct guided_frame *frame)
{
	struct guided_walk *walk = context;
	const struct mapping *mapping = &walk->mapping;
	uint64_t address = frame->registers->pc - !frame->interrupted;

	if (address - mapping->start >= mapping->end - mapping->start)
		mapping = mappings_find(&walk->process->mappings, address);
	if (!mapping)
		return GUIDE_PASSES;
	walk->mapping = *mapping;
	drop_from(walk->sample.frames, frame->index);
	return runtimes_leave_frame(
		&walk->process->runtimes, &walk->sample,
		(struct code_site){ mapping->binary, address + mapping->to_offset }, frame);
}

struct unwind_result language_walk(struct rule_cache *cache, struct unwind_request request,
				   const struct process *process, const struct sample *sample,
				   struct chain *unwound, size_t capacity,
				   struct hosted_frames *frames)
{
	struct guided_walk walk = {
		.process = process,
		.sample = { sample->pid, request.stack, sample->separate_copy.notes, frames },
	};
	const struct frame_guide guide = { &walk, leave_frame };

	frames->count = 0;
	runtimes_start_sample(&process->runtimes, &walk.sample);
	request.guide = runtimes_use_native_stack(&process->runtimes) ? &guide : NULL;

	struct unwind_result result = unwind_stack(cache, &request, unwound->addresses, capacity);

	drop_from(frames, result.count);
	runtimes_place_frames(&process->runtimes, &walk.sample,
			      &(struct native_stack){ unwound->addresses, request.stack_pointers,
						      result.count, result.stop == STOP_ROOT });
	return result;
}

void language_walk_reconcile(const struct chain *joined, struct hosted_frames *frames,
			     const struct chain *later, const struct hosted_frames *of_later)
{
	size_t own = joined->count, skipped = later->count;

	while (own && skipped && joined->addresses[own - 1] == later->addresses[skipped - 1]) {
		own--;
		skipped--;
	}
	drop_from(frames, own);
	array_for_each (frame, of_later)
		if (frame->host >= skipped)
			hosted_frames_add(frames, frame->host - skipped + own, frame->place);
		else if (frame->place == PLACE_CUT && own < joined->count)
			hosted_frames_add(frames, own, PLACE_CUT);
}

static bool may_be_hidden(const struct process *process, uint64_t address)
{
	const struct mapping *mapping = mappings_find(&process->mappings, address);

	return mapping && (mapping->binary->runtimes || binary_is_a_runtimes(mapping->binary));
}

struct walk_size language_walk_fit(const struct process *process, const struct chain *unwound,
				   const struct hosted_frames *frames, size_t most_shown,
				   size_t room)
{
	struct walk_size kept = { unwound->count, frames->count };
	size_t shown = 0;

	if (kept.native + kept.hosted <= most_shown &&
	    kept.native + hosted_frames_room(kept.hosted, kept.native) <= room)
		return kept;
	kept = (struct walk_size){ 0 };
	/* A host goes before its frames. It is of no use without the first. */
	while (shown < most_shown &&
	       kept.native + 1 + hosted_frames_room(kept.hosted + 1, kept.native + 1) <= room) {
		if (kept.hosted < frames->count && frames->items[kept.hosted].host <= kept.native) {
			kept.native = frames->items[kept.hosted++].host + (size_t)1;
			shown++;
		} else if (kept.native < unwound->count) {
			shown += !frames->count ||
				 !may_be_hidden(process, unwound->addresses[kept.native]);
			kept.native++;
		} else {
			break;
		}
	}
	return kept;
}
