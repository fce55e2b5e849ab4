#include "library/handles.h"

static void find_frames(struct plumb_recording *recording)
{
	struct session *session = recording->session;
	const struct resolved_sample *resolved = &recording->sample.resolved;
	struct stack stack = session_stack(session, resolved);

	if (!stack.count)
		stack = (struct stack){ &resolved->location, 1 };
	locations_expand(session->locations, stack, session->max_stack, &recording->refs);
	recording->frames.count = 0;
	array_for_each (ref, &recording->refs)
		array_push(&recording->frames, (struct plumb_frame){ session->locations, *ref });
	recording->has_frames = true;
}

const struct plumb_frame *plumb_sample_frame(const struct plumb_sample *sample, size_t index)
{
	struct plumb_recording *recording = sample->recording;

	if (!recording->has_frames)
		find_frames(recording);
	return index < recording->frames.count ? &recording->frames.items[index] : NULL;
}

static const struct location *location_of(const struct plumb_frame *frame)
{
	return &frame->locations->all.items[frame->ref.location];
}

static const struct frame *names_of(const struct plumb_frame *frame)
{
	return &location_of(frame)->names.frames[frame->ref.depth];
}

unsigned plumb_frame_flags(const struct plumb_frame *frame)
{
	return (names_of(frame)->inlined ? PLUMB_FRAME_INLINED : 0) |
	       (location_of(frame)->in_kernel ? PLUMB_FRAME_KERNEL : 0) |
	       (location_is_cut(location_of(frame)) ? PLUMB_FRAME_CUT : 0);
}

const char *plumb_frame_function(const struct plumb_frame *frame)
{
	return names_of(frame)->function;
}

const char *plumb_frame_binary(const struct plumb_frame *frame)
{
	const struct binary *binary = location_of(frame)->binary;

	return binary ? binary->long_name : NULL;
}

const char *plumb_frame_file(const struct plumb_frame *frame)
{
	locations_lines(frame->locations, frame->ref.location);
	return names_of(frame)->file;
}

uint32_t plumb_frame_line(const struct plumb_frame *frame)
{
	locations_lines(frame->locations, frame->ref.location);
	return names_of(frame)->line;
}

uint64_t plumb_frame_offset(const struct plumb_frame *frame)
{
	return location_is_cut(location_of(frame)) ? 0 : location_of(frame)->offset;
}
