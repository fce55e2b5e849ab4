/* flood HITS: that many hits of a probe under a large stack, and then as many under a small one.
 * It stops its parent meanwhile, so a recorder can take none of them in time. */
#include <signal.h>
#include <stdlib.h>
#include <sys/sdt.h>
#include <unistd.h>

#define KEEP __attribute__((noinline))

static volatile long sink;
static long hits;

KEEP void hit(void)
{
	for (long i = 0; i < hits; i++)
		STAP_PROBE(flood, hit);
}

KEEP void large(void)
{
	volatile char buffer[3000];

	buffer[0] = 1;
	hit();
	sink += buffer[0];
}

KEEP void small(void)
{
	hit();
	sink++;
}

int main(int argc, char **argv)
{
	hits = argc > 1 ? strtol(argv[1], NULL, 10) : 1;
	kill(getppid(), SIGSTOP);
	large();
	small();
	kill(getppid(), SIGCONT);
	return 0;
}
