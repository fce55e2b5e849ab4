#include "base/memory.h"

#include <malloc.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { LARGE = 2 << 20, LARGEST_IN_HEAP = 24 << 20 };

void *allocated(void *memory)
{
	if (!memory) {
		fputs("plumb: out of memory\n", stderr);
		_Exit(EXIT_FAILURE);
	}
	return memory;
}

/* Large tables are read at random, and with small pages most of that time goes to finding them. */
static void *with_huge_pages(void *memory)
{
	const size_t size = malloc_usable_size(memory);

	if (size >= LARGE) {
		size_t into_page = (uintptr_t)memory % (size_t)getpagesize();

		madvise((char *)memory - into_page, size + into_page, MADV_HUGEPAGE);
	}
	return memory;
}

static bool favours_speed;

/* A block that is freed at once leaves its room in the heap, marked for huge pages. */
void memory_prepare_thread(void)
{
	if (favours_speed)
		free(with_huge_pages(allocated(malloc(LARGEST_IN_HEAP - LARGE))));
}

/* The heap starts in small pages, which a block that is never used steps over. */
static void skip_to_huge_page(void)
{
	static void *volatile skipped;

	if (!skipped)
		skipped = malloc(LARGE);
}

void memory_favour_speed(void)
{
#ifdef M_TRIM_THRESHOLD
	/* Boards have no huge pages, and no memory to spare. */
	favours_speed = sizeof(void *) == 8 && mallopt(M_MMAP_THRESHOLD, LARGEST_IN_HEAP) &&
			mallopt(M_TRIM_THRESHOLD, 2 * LARGEST_IN_HEAP) &&
			mallopt(M_TOP_PAD, LARGEST_IN_HEAP);
#endif
	memory_prepare_thread();
	if (favours_speed)
		skip_to_huge_page();
}

void *allocate_zeroed(size_t count, size_t size)
{
	return with_huge_pages(allocated(calloc(size_max(count, 1), size_max(size, 1))));
}

void *reallocate(void *old, size_t count, size_t size)
{
	return with_huge_pages(allocated(reallocarray(old, size_max(count, 1), size_max(size, 1))));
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
