#include "base/buffer.h"

#include <stdarg.h>
#include <stdio.h>

void buffer_format(struct buffer *buffer, const char *format, ...)
{
	for (size_t room = 64;;) {
		va_list arguments;

		array_reserve(buffer, buffer->count + room);
		room = buffer->capacity - buffer->count;
		va_start(arguments, format);
		size_t length = (size_t)vsnprintf((char *)buffer->items + buffer->count, room,
						  format, arguments);
		va_end(arguments);
		if (length < room) {
			buffer->count += length;
			return;
		}
		room = length + 1;
	}
}
