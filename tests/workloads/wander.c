/* wander SECONDS: walks a fixed graph of 256 functions at random, so that its samples have many
 * distinct stacks, some common and most rare, as those of a large program do. */
#include <stdlib.h>
#include <time.h>

enum { FUNCTIONS = 256, DEEPEST = 24, WAYS_OUT = 4, ROUNDS_OF_WORK = 200 };

typedef unsigned step(unsigned depth);

static step *const steps[FUNCTIONS];
static volatile unsigned sink;
static unsigned long long state = 1;

/* Mostly 0, and each further way an eighth as often. */
static inline unsigned choose_way(void)
{
	state = state * 6364136223846793005ULL + 1;
	return (unsigned)__builtin_clzll(state | 1) / 3 % WAYS_OUT;
}

#define DEFINE(n)                                                                                  \
	__attribute__((noinline)) static unsigned step_##n(unsigned depth)                         \
	{                                                                                          \
		for (unsigned i = 0; i < ROUNDS_OF_WORK; i++)                                      \
			sink += 0x##n;                                                             \
		if (depth == DEEPEST)                                                              \
			return 0;                                                                  \
		return steps[(0x##n * 37 + choose_way() * 59 + 1) % FUNCTIONS](depth + 1) + 1;     \
	}
#define LIST(n) step_##n,
// clang-format off
#define SIXTEEN(X, n) X(n##0) X(n##1) X(n##2) X(n##3) X(n##4) X(n##5) X(n##6) X(n##7) \
		      X(n##8) X(n##9) X(n##a) X(n##b) X(n##c) X(n##d) X(n##e) X(n##f)
#define ALL(X) SIXTEEN(X, 0) SIXTEEN(X, 1) SIXTEEN(X, 2) SIXTEEN(X, 3) \
	       SIXTEEN(X, 4) SIXTEEN(X, 5) SIXTEEN(X, 6) SIXTEEN(X, 7) \
	       SIXTEEN(X, 8) SIXTEEN(X, 9) SIXTEEN(X, a) SIXTEEN(X, b) \
	       SIXTEEN(X, c) SIXTEEN(X, d) SIXTEEN(X, e) SIXTEEN(X, f)

ALL(DEFINE)
static step *const steps[FUNCTIONS] = { ALL(LIST) };
// clang-format on

int main(int argc, char **argv)
{
	double seconds = argc > 1 ? strtod(argv[1], NULL) : 1;

	while ((double)clock() < seconds * CLOCKS_PER_SEC)
		for (int i = 0; i < 1000; i++)
			sink += steps[0](0);
	return 0;
}
