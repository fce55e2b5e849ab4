/* A stack as text, leaf first, for the views that show few. */
#pragma once

#include "session/session.h"

/* As "inner <- outer". After `limit` frames, unless that is 0, it ends with "...". */
void stack_text_add_line(struct buffer *out, struct session *session, struct stack stack,
			 size_t limit);

/* A line for each frame, with its source line if that is known. */
void stack_text_add_lines(struct buffer *out, struct session *session, struct stack stack,
			  size_t limit, const char *indent);

/* The part from that location outwards. */
static inline struct stack stack_from(struct stack stack, uint32_t location)
{
	for (size_t i = 0; i < stack.count; i++)
		if (stack.locations[i] == location)
			return (struct stack){ stack.locations + i, stack.count - i };
	return stack;
}
