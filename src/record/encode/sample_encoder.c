#include "record/encode/sample_encoder.h"

static size_t frame_limit(const struct sample *sample, struct sample_form form)
{
	size_t room = form.is_unwound ? walker_room(sample) : SIZE_MAX;

	return form.most_frames && form.most_frames < room ? (size_t)form.most_frames : room;
}

struct encoded_sample sample_encoder_add(const struct sample_encoder *encoder, struct buffer *out,
					 const struct sample *sample, const struct record *record,
					 struct sample_form form)
{
	struct process *process = machine_thread_of_sample(encoder->machine, sample)->process;
	struct walked_stack stack = { 0 };

	if (form.is_unwound || (form.lists_callers && event_has_stacks(sample->event)))
		stack = walker_walk(encoder->walker, sample, &process, frame_limit(sample, form));
	if (encoder->binaries)
		binary_list_add_sample(encoder->binaries, process, sample, &stack);
	if (encoder->inspect)
		encoder->inspect(encoder->context, sample, process, &stack);

	const struct encoded_sample encoded = { out->count, stack.stop };

	if (form.is_unwound)
		walker_encode_sample(encoder->walker, out, sample, &stack);
	else
		record_copy(out, record);
	return encoded;
}
