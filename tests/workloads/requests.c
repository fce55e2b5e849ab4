/* requests [COUNT [fork]]: calls with known arguments, for probes.
 *
 * Request N has the path "/page/N", and returns -N. Only number 3 takes long: 30 ms. The USDT
 * probe shop:costly has a semaphore, and fires only while that is set. With a COUNT of 0, there is
 * a round of five for each line of input. With `fork`, four children serve ten times COUNT in all.
 */
#define _SDT_HAS_SEMAPHORES 1 /* NOLINT(bugprone-reserved-identifier): the header's own */

#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/sdt.h>
#include <sys/wait.h>
#include <unistd.h>

#define SEMAPHORE __attribute__((section(".probes"))) volatile unsigned short

SEMAPHORE shop_begin_semaphore, shop_end_semaphore, shop_costly_semaphore;

struct request {
	int id;
	const char *path;
	struct {
		long size;
	} body;
	unsigned retries : 2, priority : 3;
	char user[8];
	int parts[4];
};

int served = 100;

static inline __attribute__((always_inline)) void count(int step)
{
	*(volatile int *)&served += step;
}

__attribute__((noinline)) long serve(struct request *request, int number, const char *method)
{
	int doubled = 2 * number;

	STAP_PROBE3(shop, begin, number, request->path, -7L);
	if (shop_costly_semaphore)
		STAP_PROBE1(shop, costly, doubled);
	if (request->id == 3 && *method)
		usleep(30000);
	count(doubled); /* the line that tests probe */
	STAP_PROBE1(shop, end, number);
	return -number;
}

__attribute__((noinline)) long round_of(long requests)
{
	long sum = 0;

	for (int i = 0; i < requests; i++) {
		char path[32];
		struct request request = { i, path, { 1L << 30 }, 1, 5, "ann", { 1, 2, 3, 4 } };

		snprintf(path, sizeof path, "/page/%d", i);
		sum += serve(&request, i, i % 2 ? "PUT" : "GET");
	}
	return sum;
}

static int serve_in_children(long requests)
{
	for (int child = 1; child <= 4; child++)
		if (fork() == 0) {
			for (long i = 0; i < child * requests; i++, sched_yield())
				round_of(1);
			_exit(0);
		}
	while (wait(NULL) > 0)
		;
	return 0;
}

int main(int argc, char **argv)
{
	long requests = argc > 1 ? strtol(argv[1], NULL, 10) : 5;
	char line[16];

	if (argc > 2)
		return serve_in_children(requests);
	if (requests)
		return round_of(requests) > 0;
	do {
		puts("ready");
		fflush(stdout);
	} while (fgets(line, sizeof line, stdin) && round_of(5));
	return 0;
}
