/* Stands in for the functions that allocate, and passes each call on to whichever would have had
 * it: glibc's, musl's, jemalloc's or tcmalloc's. */
#undef _FILE_OFFSET_BITS /* it defines both forms of mmap */

#include "hook/blocks.h"

#include <dlfcn.h>
#include <errno.h>
#include <link.h>
#include <malloc.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#define EXPORTED __attribute__((visibility("default")))

static struct {
	void *(*malloc)(size_t);
	void *(*calloc)(size_t, size_t);
	void *(*realloc)(void *, size_t);
	void *(*memalign)(size_t, size_t);
	void *(*aligned_alloc)(size_t, size_t);
	int (*posix_memalign)(void **, size_t, size_t);
	void *(*valloc)(size_t);
	void (*free)(void *);
	/* jemalloc's own, or NULL. */
	void *(*mallocx)(size_t, int);
	void *(*rallocx)(void *, size_t, int);
	void (*dallocx)(void *, int);
	void (*sdallocx)(void *, size_t, int);
} next;

/* The code of the library that has `next.malloc`. What that maps is counted as it is handed out. */
static struct {
	uintptr_t start, size;
} allocator;

static bool has_started;

static bool is_allocators(const void *code)
{
	return (uintptr_t)code - allocator.start < allocator.size;
}

static int find_allocator(struct dl_phdr_info *object, size_t size, void *unused)
{
	(void)size;
	(void)unused;
	for (const ElfW(Phdr) *segment = object->dlpi_phdr;
	     segment < object->dlpi_phdr + object->dlpi_phnum; segment++) {
		allocator.start = object->dlpi_addr + segment->p_vaddr;
		allocator.size = segment->p_type == PT_LOAD ? segment->p_memsz : 0;
		if (is_allocators((void *)next.malloc))
			return 1;
	}
	allocator.size = 0;
	return 0;
}

#define FIND(name) (next.name = (__typeof__(next.name))dlsym(RTLD_NEXT, #name))

/* Fails only for a call from dlsym itself, which does without. */
static bool find_next(void)
{
	if (own_thread.is_busy)
		return false;
	own_thread.is_busy = true;
	FIND(free);
	FIND(malloc);
	FIND(calloc);
	FIND(realloc);
	FIND(memalign);
	FIND(aligned_alloc);
	FIND(posix_memalign);
	FIND(valloc);
	own_thread.is_busy = false;
	return true;
}

#define HAS(name) (__builtin_expect(next.name != NULL, true) || find_next())

/* Other libraries start before this one, and the loader allocates before there is an environment.
 */
static void start(void)
{
	int saved = errno;

	if (has_started || own_thread.is_busy || !environ || !HAS(malloc))
		return;
	has_started = own_thread.is_busy = true;
	FIND(mallocx);
	FIND(rallocx);
	FIND(dallocx);
	FIND(sdallocx);
	dl_iterate_phdr(find_allocator, NULL);
	sampler_start(blocks_forget_all);
	dlerror();
	own_thread.is_busy = false;
	errno = saved;
}

/* A program's own malloc goes before any that is preloaded. */
__attribute__((constructor)) static void check_for_own_malloc(void)
{
	start();
	own_thread.is_busy = true;

	void *memory = malloc(1);

	if (own_thread.latest != memory)
		sampler_count_own_malloc();
	free(memory);
	own_thread.is_busy = false;
}

#define INLINED __attribute__((always_inline)) static inline

INLINED void *note(void *memory, size_t size)
{
	if (__builtin_expect(!has_started, false))
		start();

	size_t weight =
		memory ? sampler_weigh(sampler_stratum_of(size, __builtin_return_address(0)), size)
		       : 0;

	own_thread.latest = memory;
	if (__builtin_expect(weight != 0, false))
		blocks_add(memory, sampler_report(size, weight));
	return memory;
}

static inline void note_free(const void *memory)
{
	uint32_t block = blocks_remove(memory);

	if (block != HEAP_NO_BLOCK)
		sampler_release(block, SIZE_MAX);
}

/* `block` was taken out before the call, as another thread may get that address during it. */
INLINED void *note_move(void *moved, size_t size, const void *old, uint32_t block)
{
	if (!moved && size && block != HEAP_NO_BLOCK)
		blocks_add(old, block);
	else
		sampler_release(block, SIZE_MAX);
	return note(moved, size);
}

/* An allocator may make one of its functions from another, which then comes through here too. Only
 * the outer call counts. */
static inline bool enter_allocator(void)
{
	bool was_busy = own_thread.is_busy;

	own_thread.is_busy = true;
	return was_busy;
}

static inline void *leave_allocator(bool was_busy, void *memory)
{
	own_thread.is_busy = was_busy;
	return memory;
}

#define RETURN_NOTED(name, size, ...)                                                              \
	do {                                                                                       \
		if (!HAS(name))                                                                    \
			return NULL;                                                               \
		bool was_busy = enter_allocator();                                                 \
		return note(leave_allocator(was_busy, next.name(__VA_ARGS__)), size);              \
	} while (false)

EXPORTED void *malloc(size_t size)
{
	return HAS(malloc) ? note(next.malloc(size), size) : NULL;
}

EXPORTED void *calloc(size_t nmemb, size_t size)
{
	RETURN_NOTED(calloc, nmemb * size, nmemb, size);
}

EXPORTED void *realloc(void *ptr, size_t size)
{
	if (!HAS(realloc))
		return NULL;

	uint32_t block = blocks_remove(ptr);
	bool was_busy = enter_allocator();

	return note_move(leave_allocator(was_busy, next.realloc(ptr, size)), size, ptr, block);
}

EXPORTED void *memalign(size_t alignment, size_t size)
{
	RETURN_NOTED(memalign, size, alignment, size);
}

EXPORTED void *aligned_alloc(size_t alignment, size_t size)
{
	RETURN_NOTED(aligned_alloc, size, alignment, size);
}

EXPORTED void *valloc(size_t size)
{
	RETURN_NOTED(valloc, size, size);
}

EXPORTED int posix_memalign(void **memptr, size_t alignment, size_t size)
{
	if (!HAS(posix_memalign))
		return ENOMEM;

	bool was_busy = enter_allocator();
	int cause = next.posix_memalign(memptr, alignment, size);

	leave_allocator(was_busy, NULL);
	if (!cause)
		note(*memptr, size);
	return cause;
}

EXPORTED void free(void *ptr)
{
	note_free(ptr);
	if (HAS(free))
		next.free(ptr);
}

/* Defines another name for one of those. tcmalloc's own are the same functions as its plain ones.
 */
#define ALIAS(name, of) __asm__(".globl " #name "\n.set " #name ", " #of)

ALIAS(tc_malloc, malloc);
ALIAS(tc_calloc, calloc);
ALIAS(tc_realloc, realloc);
ALIAS(tc_memalign, memalign);
ALIAS(tc_posix_memalign, posix_memalign);
ALIAS(tc_free, free);

/* A program may look for jemalloc's functions, and now finds them. So they work without it too. */
enum { MALLOCX_ALIGNMENT = 0x3f, MALLOCX_ZERO = 0x40 };

EXPORTED void *mallocx(size_t size, int flags);
EXPORTED void *rallocx(void *memory, size_t size, int flags);
EXPORTED void dallocx(void *memory, int flags);
EXPORTED void sdallocx(void *memory, size_t size, int flags);

void *mallocx(size_t size, int flags)
{
	start();
	if (next.mallocx)
		return note(next.mallocx(size, flags), size);

	void *memory = memalign((size_t)1 << (flags & MALLOCX_ALIGNMENT), size);

	return memory && (flags & MALLOCX_ZERO) ? memset(memory, 0, size) : memory;
}

void *rallocx(void *memory, size_t size, int flags)
{
	if (next.rallocx) {
		uint32_t block = blocks_remove(memory);

		return note_move(next.rallocx(memory, size, flags), size, memory, block);
	}

	size_t old_size = malloc_usable_size(memory);
	void *moved = mallocx(size, flags);

	if (moved) {
		memcpy(moved, memory, old_size < size ? old_size : size);
		free(memory);
	}
	return moved;
}

void dallocx(void *memory, int flags)
{
	note_free(memory);
	next.dallocx ? next.dallocx(memory, flags) : free(memory);
}

void sdallocx(void *memory, size_t size, int flags)
{
	note_free(memory);
	next.sdallocx ? next.sdallocx(memory, size, flags) : free(memory);
}

/* C++'s operators take one to three words. Those of a C++ library call malloc, and an allocator's
 * own do not. */
typedef void *operator_function(uintptr_t, uintptr_t, uintptr_t);

/* A C program's plugin may have a C++ library to itself, which is then not among the next. */
static operator_function *find_operator(const char *name, const void *caller)
{
	bool was_busy = own_thread.is_busy;
	Dl_info place;

	start();
	own_thread.is_busy = true;

	void *found = dlsym(RTLD_NEXT, name);
	const char *owners[] = { "libstdc++.so.6", "libc++.so.1",
				 !found && dladdr(caller, &place) ? place.dli_fname : NULL };

	for (size_t i = 0; !found && i < sizeof owners / sizeof *owners; i++) {
		void *library = owners[i] ? dlopen(owners[i], RTLD_LAZY | RTLD_NOLOAD) : NULL;

		found = library ? dlsym(library, name) : NULL;
	}
	dlerror();
	own_thread.is_busy = was_busy;
	return (operator_function *)found;
}

INLINED void *call_new(operator_function *function, size_t size, uintptr_t b, uintptr_t c)
{
	if (!is_allocators((void *)function))
		return function(size, b, c);
	own_thread.latest = NULL;

	void *memory = function(size, b, c);

	return own_thread.latest == memory ? memory : note(memory, size);
}

static inline void *call_delete(operator_function *function, uintptr_t memory, uintptr_t b,
				uintptr_t c)
{
	note_free((void *)memory);
	return function(memory, b, c);
}

#define OPERATOR(id, symbol, call)                                                                 \
	EXPORTED operator_function id __asm__(symbol);                                             \
	void *id(uintptr_t a, uintptr_t b, uintptr_t c)                                            \
	{                                                                                          \
		static _Atomic(operator_function *) found;                                         \
		operator_function *function = atomic_load_explicit(&found, memory_order_relaxed);  \
                                                                                                   \
		if (__builtin_expect(!function, false))                                            \
			found = function = find_operator(symbol, __builtin_return_address(0));     \
		return call(function, a, b, c);                                                    \
	}

#if SIZE_MAX > UINT32_MAX
#define SIZE "m"
#else
#define SIZE "j"
#endif
#define ALIGNED "St11align_val_t"
#define NOTHROW "RKSt9nothrow_t"

#define NEW(id, parameters)                                                                        \
	OPERATOR(id, "_Znw" SIZE parameters, call_new)                                             \
	OPERATOR(id##_array, "_Zna" SIZE parameters, call_new)
#define DELETE(id, parameters)                                                                     \
	OPERATOR(id, "_ZdlPv" parameters, call_delete)                                             \
	OPERATOR(id##_array, "_ZdaPv" parameters, call_delete)

NEW(new_plain, "")
NEW(new_nothrow, NOTHROW)
NEW(new_aligned, ALIGNED)
NEW(new_aligned_nothrow, ALIGNED NOTHROW)
DELETE(delete_plain, "")
DELETE(delete_sized, SIZE)
DELETE(delete_nothrow, NOTHROW)
DELETE(delete_aligned, ALIGNED)
DELETE(delete_sized_aligned, SIZE ALIGNED)
DELETE(delete_aligned_nothrow, ALIGNED NOTHROW)

static size_t in_pages(size_t size)
{
	size_t page = (size_t)getpagesize();

	return (size + page - 1) & ~(page - 1);
}

static void note_mapping(void *start_address, size_t size, size_t weight)
{
	if (weight)
		blocks_add_mapping(start_address, size, sampler_report(size, weight),
				   (double)weight / (double)size);
}

/* An allocator maps while it holds its locks, and before it can be looked for. So these go straight
 * to the kernel, and start nothing. */
static void *map(void *address, size_t size, int protection, int flags, int fd, off64_t offset,
		 const void *caller)
{
#ifdef SYS_mmap2
	void *mapped = offset % 4096 ? (errno = EINVAL, MAP_FAILED)
				     : (void *)syscall(SYS_mmap2, address, size, protection, flags,
						       fd, (long)(offset / 4096));
#else
	void *mapped = (void *)syscall(SYS_mmap, address, size, protection, flags, fd, offset);
#endif

	if (mapped == MAP_FAILED || is_allocators(caller))
		return mapped;
	size = in_pages(size);
	if (flags & MAP_FIXED)
		blocks_unmap(mapped, size);
	/* Without access, it only reserves addresses. */
	if ((flags & MAP_ANONYMOUS) && protection != PROT_NONE)
		note_mapping(mapped, size, sampler_weigh(&own_thread.of_mappings, size));
	return mapped;
}

EXPORTED void *mmap(void *addr, size_t len, int prot, int flags, int fd, off_t offset)
{
	return map(addr, len, prot, flags, fd, offset, __builtin_return_address(0));
}

EXPORTED void *mmap64(void *addr, size_t len, int prot, int flags, int fd, off64_t offset)
{
	return map(addr, len, prot, flags, fd, offset, __builtin_return_address(0));
}

EXPORTED int munmap(void *addr, size_t len)
{
	if ((uintptr_t)addr == in_pages((uintptr_t)addr))
		blocks_unmap(addr, in_pages(len));
	return (int)syscall(SYS_munmap, addr, len);
}

/* Only one that was sampled is known to be anonymous, so it stands for those that were not. */
EXPORTED void *mremap(void *addr, size_t old_len, size_t new_len, int flags, ...)
{
	va_list rest;

	va_start(rest, flags);

	void *wanted = flags & MREMAP_FIXED ? va_arg(rest, void *) : NULL;
	void *mapped = (void *)syscall(SYS_mremap, addr, old_len, new_len, flags, wanted);

	va_end(rest);
	if (mapped != MAP_FAILED)
		note_mapping(mapped, in_pages(new_len),
			     (size_t)(blocks_unmap(addr, in_pages(old_len)) *
				      (double)in_pages(new_len)));
	return mapped;
}
