/* leaks [CHURNS]: allocations with known sizes and stacks.
 *
 *                             allocated             live at the end
 *   churn    <- serve <- main  64 bytes x CHURNS     0
 *   remember <- serve <- main  100 bytes x 40,000    all
 *   grow     <- main           1 KiB, doubled to 4 MiB   4 MiB
 *   reserve  <- main           8 MiB, mapped         6 MiB
 *   align    <- worker         4 KiB x 1,000         half, as main frees the others
 *   inherit  <- main           1 MiB, in a child     all
 */
#include <pthread.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#define KEEP __attribute__((noinline))

enum { KIB = 1024, MIB = KIB * KIB, REMEMBERED = 40000, ALIGNED = 1000 };

static void *volatile sink;
static void *aligned[ALIGNED];

KEEP void churn(long count)
{
	for (long i = 0; i < count; i++) {
		sink = malloc(64);
		free(sink);
	}
}

KEEP void remember(void)
{
	sink = calloc(4, 25);
}

KEEP void serve(long churns)
{
	for (int i = 0; i < REMEMBERED; i++) {
		churn(churns / REMEMBERED);
		remember();
	}
	sink = NULL;
}

KEEP void grow(void)
{
	for (size_t size = KIB; size <= (size_t)4 * MIB; size *= 2)
		sink = realloc(sink, size);
}

KEEP void reserve(void)
{
	sink = mmap(NULL, (size_t)8 * MIB, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1,
		    0);
	munmap(sink, (size_t)2 * MIB);
	sink = NULL;
}

KEEP void align(void **memory)
{
	if (posix_memalign(memory, 64, (size_t)4 * KIB) != 0)
		abort();
}

KEEP void *worker(void *unused)
{
	for (int i = 0; i < ALIGNED; i++)
		align(&aligned[i]);
	return unused;
}

KEEP void inherit(void)
{
	if (fork() == 0) {
		sink = malloc(MIB);
		_exit(0);
	}
	wait(NULL);
	sink = NULL;
}

int main(int argc, char **argv)
{
	pthread_t thread;

	serve(argc > 1 ? strtol(argv[1], NULL, 10) : 1000000);
	grow();
	reserve();
	pthread_create(&thread, NULL, worker, NULL);
	pthread_join(thread, NULL);
	for (int i = 0; i < ALIGNED / 2; i++)
		free(aligned[i]);
	inherit();
	return 0;
}
