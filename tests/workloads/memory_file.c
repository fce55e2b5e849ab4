/* Runs generated code from a memory file, as runtimes do that may not write where they run.
 *
 * The true stack, leaf first: spin <- (generated) <- main */
#define _GNU_SOURCE
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

/* push %rax; call *%rdi; pop %rcx; ret */
static const unsigned char code[] = { 0x50, 0xff, 0xd7, 0x59, 0xc3 };

static volatile int sink;

__attribute__((noinline)) void spin(void)
{
	for (int i = 0; i < 1000000; i++)
		sink = i;
}

int main(void)
{
	int fd = memfd_create("code", 0);

	if (write(fd, code, sizeof code) != sizeof code)
		return 1;

	void *start = mmap(NULL, sizeof code, PROT_READ | PROT_EXEC, MAP_SHARED, fd, 0);

	while (clock() < CLOCKS_PER_SEC / 3)
		((void (*)(void (*)(void)))start)(spin);
	return 0;
}
