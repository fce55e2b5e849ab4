/* The work for each sample. diagnosis_findings.c draws the conclusions. */
#include "analysis/doctor/diagnosis.h"

#include "binary/files/locate.h"

static void note_address(struct event_evidence *event, enum address_verdict verdict,
			 uint64_t address)
{
	bool is_first = !event->by_verdict[verdict]++;

	if (verdict != ADDRESS_NOT_CODE)
		return;
	if (is_first || address < event->not_code.first)
		event->not_code.first = address;
	if (address > event->not_code.last)
		event->not_code.last = address;
}

/* Returns the reason. */
static enum stop_reason note_cut(struct diagnosis *diagnosis, struct stack stack)
{
	const struct location *all = diagnosis->session->locations->all.items;
	struct cut_evidence cut = {
		.reason = (enum stop_reason)all[stack.locations[--stack.count]].offset
	};

	/* A chain of frame pointers can end in rubbish. */
	for (size_t i = stack.count; i-- && !cut.binary;)
		if (i + 1 == stack.count || !all[stack.locations[i]].in_kernel)
			cut.binary = all[stack.locations[i]].binary;

	uint32_t index = map_number(&diagnosis->cut_by_key, (uintptr_t)cut.binary, cut.reason,
				    diagnosis->cuts.count);

	if (index == diagnosis->cuts.count)
		array_push(&diagnosis->cuts, cut);
	diagnosis->cuts.items[index].samples++;
	return cut.reason;
}

/* NULL unless its file is missing, or not the recorded one. */
static struct binary *faulty_binary_of(const struct diagnosis *diagnosis, size_t location)
{
	struct binary *binary = diagnosis->session->locations->all.items[location].binary;

	if (!binary || binary_is_in_kernel(binary) ||
	    recorded_symbols_cover(&diagnosis->session->machine->recorded_symbols, binary))
		return NULL;
	locate_part(binary, PART_CODE);
	return binary->fault ? binary : NULL;
}

/* Returns the bit of the binary's fault. */
static unsigned note_binary(struct diagnosis *diagnosis, uint32_t location)
{
	const struct binary *binary = faulty_binary_of(diagnosis, location);

	if (!binary)
		return 0;

	struct binary_evidence *evidence = &diagnosis->binaries.items[binary->id];

	if (evidence->latest_sample == diagnosis->samples)
		return 0;
	evidence->latest_sample = diagnosis->samples;
	evidence->samples++;
	return 1U << binary->fault;
}

static void note_binaries(struct diagnosis *diagnosis, uint32_t leaf, struct stack stack)
{
	/* Most recordings have none, and so need no look at each frame. */
	while (!diagnosis->has_faulty_binary &&
	       diagnosis->checked_locations < diagnosis->session->locations->all.count)
		diagnosis->has_faulty_binary =
			faulty_binary_of(diagnosis, diagnosis->checked_locations++);
	if (!diagnosis->has_faulty_binary)
		return;
	array_grow_zeroed(&diagnosis->binaries, diagnosis->session->catalog->binaries.count);

	unsigned faults = note_binary(diagnosis, leaf);

	for (size_t i = 0; i < stack.count; i++)
		faults |= note_binary(diagnosis, stack.locations[i]);
	for (size_t fault = 0; fault < BINARY_FAULT_COUNT; fault++)
		diagnosis->samples_by_fault[fault] += faults >> fault & 1;
}

void diagnosis_add(struct diagnosis *diagnosis, const struct resolved_sample *resolved,
		   struct stack stack)
{
	const struct location *all = diagnosis->session->locations->all.items;
	const struct event *event = resolved->sample.event;

	if (location_is_wait(&all[resolved->location]))
		return;

	/* plumb has made those itself. */
	enum address_verdict verdict =
		event_has_places(event) || sample_stop_reason(&resolved->sample) == STOP_NOT_STOPPED
			? ADDRESS_PLAUSIBLE
			: address_check_sample(&diagnosis->checker, diagnosis->session, resolved);

	diagnosis->samples++;
	array_grow_zeroed(&diagnosis->events, event->index + (size_t)1);

	struct event_evidence *evidence = &diagnosis->events.items[event->index];
	double period = (double)resolved->sample.period;

	evidence->samples++;
	evidence->period += period;
	if (sample_stride(&resolved->sample) > 1) {
		evidence->thinned_samples++;
		evidence->thinned_period += period;
	}
	/* All else that is wrong with such a sample follows from its address. */
	if (verdict != ADDRESS_PLAUSIBLE) {
		note_address(evidence, verdict, resolved->sample.ip);
		return;
	}
	/* An event that leaves out the kernel gets there only by skid. */
	diagnosis->kernel_samples +=
		all[resolved->location].in_kernel && !event->attr.exclude_kernel;
	array_grow_zeroed(&diagnosis->samples_by_location, resolved->location + (size_t)1);
	diagnosis->samples_by_location.items[resolved->location]++;
	if (stack.count && location_is_cut(&all[stack.locations[stack.count - 1]]))
		evidence->period_by_stop[note_cut(diagnosis, stack)] += period;
	if (diagnosis->counts_missing_binaries)
		note_binaries(diagnosis, resolved->location, stack);
}

void diagnosis_free(struct diagnosis *diagnosis)
{
	array_free(&diagnosis->events);
	array_free(&diagnosis->binaries);
	array_free(&diagnosis->samples_by_location);
	array_free(&diagnosis->cuts);
	map_free(&diagnosis->cut_by_key);
}
