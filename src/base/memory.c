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

enum { LARGE = 2 << 20, LARGEST_IN_HEAP = 4 << 20, HEAP_STEP = 16 << 20 };

void *allocated(void *memory)
{
	if (!memory) {
		fputs("plumb: out of memory\n", stderr);
		_Exit(EXIT_FAILURE);
	}
	return memory;
}

static void ask_for_huge_pages(void *memory, size_t size)
{
	size_t into_page = (uintptr_t)memory % (size_t)getpagesize();

	madvise((char *)memory - into_page, size + into_page, MADV_HUGEPAGE);
}

/* Large tables are read at random, and with small pages most of that time goes to finding them. */
static void *with_huge_pages(void *memory)
{
	const size_t size = malloc_usable_size(memory);

	if (size >= LARGE)
		ask_for_huge_pages(memory, size);
	return memory;
}

static bool favours_speed;

/* The block makes the thread's heap grow by a step, which lies after it. */
static void *mark_heap(void)
{
	void *block = allocated(malloc(LARGE));

	ask_for_huge_pages(block, HEAP_STEP);
	return block;
}

void memory_prepare_thread(void)
{
	if (favours_speed)
		free(mark_heap());
}

void memory_favour_speed(void)
{
	/* It stays, and covers the start of the heap, which has small pages already. */
	static void *volatile first_block;

#ifdef M_TOP_PAD
	/* Boards have no huge pages, and no memory to spare. */
	favours_speed = sizeof(void *) == 8 && mallopt(M_MMAP_THRESHOLD, LARGEST_IN_HEAP) &&
			mallopt(M_TOP_PAD, HEAP_STEP);
#endif
	if (favours_speed && !first_block)
		first_block = mark_heap();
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
