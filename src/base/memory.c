#include "base/memory.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void *allocated(void *memory)
{
	if (!memory) {
		fputs("plumb: out of memory\n", stderr);
		_Exit(EXIT_FAILURE);
	}
	return memory;
}

void *allocate_zeroed(size_t count, size_t size)
{
	return allocated(calloc(size_max(count, 1), size_max(size, 1)));
}

void *reallocate(void *old, size_t count, size_t size)
{
	return allocated(reallocarray(old, size_max(count, 1), size_max(size, 1)));
}

void *copy_bytes(const void *bytes, size_t size)
{
	return memcpy(reallocate(NULL, size, 1), bytes, size);
}

char *copy_string(const char *text)
{
	return allocated(strdup(text));
}

char *format_string(const char *format, ...)
{
	va_list arguments;
	char *text;

	va_start(arguments, format);
	int length = vasprintf(&text, format, arguments);
	va_end(arguments);
	return allocated(length < 0 ? NULL : text);
}
