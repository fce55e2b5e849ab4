/* A short program with every kind of branch, whose stacks are known. */
#include <setjmp.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#ifdef __clang__
#define KEPT __attribute__((noinline))
#else
#define KEPT __attribute__((noinline, noclone))
#endif

static volatile int sink;
static jmp_buf way_out;

KEPT static void leaf(int rounds)
{
	for (int i = 0; i < rounds; i++)
		sink += i % 3 ? i : -i;
}

/* Deeper than the CPU remembers return addresses. */
KEPT static void descend(int depth) // NOLINT(misc-no-recursion)
{
	if (depth)
		descend(depth - 1);
	else
		leaf(50);
	sink++;
}

KEPT static int compare(const void *a, const void *b)
{
	return *(const int *)a - *(const int *)b;
}

KEPT static void sort(void)
{
	int numbers[40];

	for (int i = 0; i < 40; i++)
		numbers[i] = i * 7919 % 41;
	qsort(numbers, 40, sizeof *numbers, compare);
	sink += numbers[0];
}

KEPT static void thrower(void)
{
	longjmp(way_out, 1);
}

KEPT static void after_jump(void)
{
	sink++;
}

KEPT static void catcher(void)
{
	if (!setjmp(way_out))
		thrower();
	after_jump();
	sink++;
}

KEPT static void handler(int number)
{
	sink += number;
}

KEPT static void after_signal(void)
{
	sink--;
}

int main(int argc, char **argv)
{
	void (*volatile indirect)(int) = leaf;

	if (argc > 1)
		usleep((useconds_t)strtoul(argv[1], NULL, 10));
	descend(100);
	indirect(200);
	sort();
	catcher();
	signal(SIGUSR1, handler);
	kill(getpid(), SIGUSR1);
	after_signal();
	return 0;
}
