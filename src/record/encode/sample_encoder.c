#include "record/encode/sample_encoder.h"

static size_t frame_limit(const struct sample *sample, struct sample_form form)
{
	size_t room = form.is_unwound ? walker_room(sample) : SIZE_MAX;

	return form.most_frames && form.most_frames < room ? (size_t)form.most_frames : room;
}

static const struct binary *binary_at(const struct process *process, uint64_t address)
{
	const struct mapping *mapping = mappings_find(&process->mappings, address);

	return mapping ? mapping->binary : NULL;
}

static void drop_hook_frames(const struct process *process, struct walked_stack *stack)
{
	const struct binary *hook = stack->user_count ? binary_at(process, *stack->user) : NULL;
	uint32_t count = 0;

	while (hook && count + 1 < stack->user_count &&
	       binary_at(process, stack->user[count]) == hook)
		count++;
	stack->user += count;
	stack->user_count -= count;
	for (size_t i = 0; i < stack->hosted_count; i++)
		stack->hosted[i].host -=
			stack->hosted[i].host < count ? stack->hosted[i].host : count;
}

struct encoded_sample sample_encoder_add(const struct sample_encoder *encoder, struct buffer *out,
					 const struct sample *sample, const struct record *record,
					 struct sample_form form)
{
	struct process *process = machine_thread_of_sample(encoder->machine, sample)->process;
	struct walked_stack stack = { 0 };

	if (form.is_unwound || (form.lists_callers && event_has_stacks(sample->event)))
		stack = walker_walk(encoder->walker, sample, &process, frame_limit(sample, form));
	if (form.starts_in_hook)
		drop_hook_frames(process, &stack);
	if (encoder->binaries)
		binary_list_add_sample(encoder->binaries, process, sample, &stack);
	if (encoder->inspect)
		encoder->inspect(encoder->context, sample, process, &stack);

	const struct encoded_sample encoded = { out->count, stack.stop };

	if (form.is_unwound)
		walker_encode_sample(encoder->walker, out, sample, &stack);
	else
		record_copy(out, record);
	if (form.starts_in_hook && stack.user_count)
		sample_set_ip(out, encoded.start, &sample->event->attr, *stack.user);
	return encoded;
}
