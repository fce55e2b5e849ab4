/* Two pairs of functions with the same code. GCC keeps one copy of the static pair, and a linker
 * that folds does that for the other. Only those with "hot" in their names run. */
#include <time.h>

#define KEEP __attribute__((noinline))
#define SPIN(turns)                                                                                \
	for (int i = 0; i < (turns); i++)                                                          \
	sink += (unsigned long)i

static volatile unsigned long sink;

KEEP static void cold_static(void)
{
	SPIN(1000000);
}

KEEP static void hot_static(void)
{
	SPIN(1000000);
}

KEEP void cold_global(void)
{
	SPIN(1000001);
}

KEEP void hot_global(void)
{
	SPIN(1000001);
}

int main(int argc, char **argv)
{
	(void)argv;
	if (argc > 1) {
		cold_static();
		cold_global();
	}
	while (clock() < CLOCKS_PER_SEC / 5) {
		hot_static();
		hot_global();
	}
}
