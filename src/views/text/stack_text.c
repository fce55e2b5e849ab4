#include "views/text/stack_text.h"

#include "analysis/profile/frame_names.h"

void stack_text_add_line(struct buffer *out, struct session *session, struct stack stack,
			 size_t limit)
{
	struct frame_refs frames = { 0 };
	struct arena arena = { 0 };

	locations_expand(session->locations, stack, SIZE_MAX, &frames);
	for (size_t i = 0; i < frames.count && (!limit || i <= limit); i++) {
		buffer_add_text(out, i ? " <- " : "");
		buffer_add_text(out, limit && i == limit ? "..."
							 : name_frame(session->locations,
								      frames.items[i], &arena)
								   .function_or_binary);
	}
	array_free(&frames);
	arena_free(&arena);
}

void stack_text_add_lines(struct buffer *out, struct session *session, struct stack stack,
			  size_t limit, const char *indent)
{
	struct frame_refs frames = { 0 };
	struct arena arena = { 0 };

	for (size_t i = 0; i < stack.count; i++)
		locations_lines(session->locations, stack.locations[i]);
	locations_expand(session->locations, stack, limit ? limit : SIZE_MAX, &frames);
	array_for_each (ref, &frames) {
		const struct frame *frame =
			&session->locations->all.items[ref->location].names.frames[ref->depth];

		buffer_format(out, "%s%s", indent,
			      name_frame(session->locations, *ref, &arena).function);
		if (frame->file && frame->line)
			buffer_format(out, "  %s:%u", text_base_name(frame->file), frame->line);
		buffer_add_text(out, "\n");
	}
	array_free(&frames);
	arena_free(&arena);
}
