/* writes_map MODE: runs generated x86-64 code, and names it in its perf map, which it then deletes.
 *
 *   reuse   first, second and third take turns at one address, for 0.3 s each
 *   late    the name comes only after the code has run
 *   fork    a child runs what its parent has generated
 *   silent  it writes no map, and leaves alone any that is there */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

/* push %rbp; mov %rsp,%rbp; mov $0x40000,%ecx; 1: dec %ecx; jnz 1b; pop %rbp; ret */
static const unsigned char count_down[] = { 0x55, 0x48, 0x89, 0xe5, 0xb9, 0,	0,   4,
					    0,	  0xff, 0xc9, 0x75, 0xfc, 0x5d, 0xc3 };

static void *code;
static FILE *map;

static void name_code(const char *name)
{
	fprintf(map, "%lx %zx %s\n", (unsigned long)code, sizeof count_down, name);
	fflush(map);
}

static void run_code(void)
{
	for (clock_t end = clock() + CLOCKS_PER_SEC * 3 / 10; clock() < end;)
		((void (*)(void))code)();
}

/* Each name has a caller of its own, which shows whether it is true. */
#define CALLER(name)                                                                               \
	__attribute__((noinline)) void runs_##name(void)                                           \
	{                                                                                          \
		name_code(#name);                                                                  \
		run_code();                                                                        \
		__asm__ volatile("");                                                              \
	}

CALLER(first)
CALLER(second)
CALLER(third)

int main(int argc, char **argv)
{
	const char *mode = argc > 1 ? argv[1] : "";
	char path[64];

	code = mmap((void *)0x10000000, 4096, PROT_READ | PROT_WRITE | PROT_EXEC,
		    MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	memcpy(code, count_down, sizeof count_down);
	if (!strcmp(mode, "silent")) {
		run_code();
		return 0;
	}
	snprintf(path, sizeof path, "/tmp/perf-%d.map", getpid());
	map = fopen(path, "w");
	if (!strcmp(mode, "reuse")) {
		runs_first();
		runs_second();
		runs_third();
	} else if (!strcmp(mode, "late")) {
		run_code();
		name_code("first");
	} else {
		name_code("first");
		if (!fork()) {
			run_code();
			_exit(0);
		}
		wait(NULL);
	}
	return unlink(path);
}
