/* remaps turns SECONDS A B: two libraries take turns at one address, and get equal time.
 * remaps move SECONDS [LIBRARY]: moves its own text, or a library's, to anonymous memory at the
 * same address, as programs do to get huge pages. Then it says so, and runs that. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>

#define KEEP __attribute__((noinline))

static volatile unsigned long sink;

KEEP void own_work(void)
{
	for (int i = 0; i < 300000; i++)
		sink++;
}

KEEP void call_library(const char *path)
{
	void *library = dlopen(path, RTLD_NOW);

	((void (*)(void))dlsym(library, "work"))();
	dlclose(library);
}

static int move_text(struct dl_phdr_info *object, size_t size, void *function)
{
	(void)size;
	for (int i = 0; i < object->dlpi_phnum; i++) {
		const ElfW(Phdr) *segment = &object->dlpi_phdr[i];
		size_t start = object->dlpi_addr + segment->p_vaddr;
		size_t length = (start % 4096 + segment->p_memsz + 4095) / 4096 * 4096;

		if (segment->p_type != PT_LOAD || (size_t)function - start >= segment->p_memsz)
			continue;

		void *place = (void *)(start - start % 4096);
		void *copy = mmap(NULL, length, PROT_READ | PROT_WRITE | PROT_EXEC,
				  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

		memcpy(copy, place, length);
		mremap(copy, length, length, MREMAP_MAYMOVE | MREMAP_FIXED, place);
		mprotect(place, length, PROT_READ | PROT_EXEC);
	}
	return 0;
}

int main(int argc, char **argv)
{
	clock_t end = (clock_t)(strtod(argv[2], NULL) * CLOCKS_PER_SEC);

	if (!strcmp(argv[1], "turns")) {
		while (clock() < end) {
			call_library(argv[3]);
			call_library(argv[4]);
			own_work();
		}
		return 0;
	}

	void (*work)(void) =
		argc > 3 ? (void (*)(void))dlsym(dlopen(argv[3], RTLD_NOW), "work") : own_work;

	dl_iterate_phdr(move_text, (void *)work);
	puts("moved");
	fflush(stdout);
	while (clock() < end)
		work();
}
