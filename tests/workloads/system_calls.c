/* system_calls: burns a second in the kernel, and as much in the vDSO if there is one.
 *
 * True stacks, leaf first:
 *   (kernel) <- (libc read) <- read_zeroes <- main
 *   (vDSO) <- (libc clock_gettime) <- tell_time <- main
 */
#include <fcntl.h>
#include <time.h>
#include <unistd.h>

#define KEEP __attribute__((noinline))
#define FOR_A_WHILE for (clock_t end = clock() + CLOCKS_PER_SEC; clock() < end;)

KEEP int read_zeroes(int fd)
{
	static char zeroes[1 << 20];

	FOR_A_WHILE
	if (read(fd, zeroes, sizeof zeroes) < 0)
		return 1;
	return 0;
}

KEEP void tell_time(void)
{
	struct timespec now;

	FOR_A_WHILE
	for (int i = 0; i < 10000; i++)
		clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
}

int main(void)
{
	int status = read_zeroes(open("/dev/zero", O_RDONLY));

	tell_time();
	return status;
}
