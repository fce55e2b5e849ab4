/* restless DEPTH SECONDS: burns CPU under large frames, on three routes by turns. All use the same
 * stack addresses, so from one sample to the next, scattered pages change and the others do not.
 *
 * The true stack of route R, leaf first, is burn_R, then a frame for each level from 1 to DEPTH,
 * then main. A level's function is the first of these that applies:
 *   hollow   every 50th level; its frame has pages that are not in memory
 *   detour   every PERIODS[R]th level
 *   straight
 */
#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <time.h>

#define KEEP __attribute__((noinline))

enum { FRAME_SIZE = 1500, HOLE_SIZE = 8192, LEVELS_BETWEEN_HOLES = 50, ROUTES = 3 };

static const int PERIODS[ROUTES] = { 2, 7, 23 };
static volatile unsigned long sink;
static unsigned route, rounds;

#define BURN(number)                                                                               \
	KEEP void burn_##number(void)                                                              \
	{                                                                                          \
		for (unsigned i = 0; i < rounds; i++)                                              \
			sink += (number) + 1;                                                      \
	}
BURN(0)
BURN(1)
BURN(2)

static void (*function_of(int level))(int);

static inline __attribute__((always_inline)) void go_below(int level)
{
	static void (*const leaves[ROUTES])(void) = { burn_0, burn_1, burn_2 };

	if (level > 1)
		function_of(level - 1)(level - 1);
	else
		leaves[route]();
}

KEEP void straight(int level)
{
	volatile char frame[FRAME_SIZE];

	frame[0] = 1;
	go_below(level);
	sink += (unsigned long)frame[0];
}

KEEP void detour(int level)
{
	volatile char frame[FRAME_SIZE];

	frame[0] = 2;
	go_below(level);
	sink -= (unsigned long)frame[0];
}

KEEP void hollow(int level)
{
	char frame[2 * HOLE_SIZE];

	madvise(frame + -(uintptr_t)frame % HOLE_SIZE, HOLE_SIZE, MADV_DONTNEED);
	go_below(level);
	sink++;
}

static void (*function_of(int level))(int)
{
	if (level % LEVELS_BETWEEN_HOLES == 0)
		return hollow;
	return level % PERIODS[route] ? straight : detour;
}

int main(int argc, char **argv)
{
	int depth = argc > 1 ? atoi(argv[1]) : 100;
	double seconds = argc > 2 ? atof(argv[2]) : 1;

	for (unsigned turn = 0; (double)clock() < seconds * CLOCKS_PER_SEC; turn++) {
		route = turn % ROUTES;
		rounds = 200000 + turn * 247213 % 900000;
		function_of(depth)(depth);
	}
	return 0;
}
