#include "base/buffer.h"

#include <math.h>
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

static inline void add_digits(struct buffer *buffer, uint64_t value, unsigned base, size_t width)
{
	char digits[20], *end = digits + sizeof digits, *first = end;

	do
		*--first = "0123456789abcdef"[value % base];
	while (value /= base);

	size_t count = (size_t)(end - first);

	if (width > count)
		buffer_fill(buffer, ' ', width - count);
	buffer_add(buffer, first, count);
}

void buffer_add_decimal(struct buffer *buffer, uint64_t value, size_t width)
{
	add_digits(buffer, value, 10, width);
}

void buffer_add_hex(struct buffer *buffer, uint64_t value)
{
	add_digits(buffer, value, 16, 0);
}

void buffer_add_percent(struct buffer *buffer, double percent, size_t width)
{
	const double hundredths = percent * 100, nearest = round(hundredths);

	/* Close to a half, the product may have been rounded across it. */
	if (signbit(percent) || !(hundredths < 1e6) || fabs(hundredths - nearest) > 0.499) {
		buffer_format(buffer, "%*.2f%%", (int)size_max(width, 1) - 1, percent);
		return;
	}

	const unsigned digits = (unsigned)nearest;
	const char end[] = { '.', (char)('0' + digits / 10 % 10), (char)('0' + digits % 10), '%' };

	add_digits(buffer, digits / 100, 10, size_max(width, sizeof end) - sizeof end);
	buffer_add(buffer, end, sizeof end);
}
