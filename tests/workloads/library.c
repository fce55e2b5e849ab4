/* A library in which work calls a function with no exported symbol, named by -DINNER=. */
#ifndef TURNS
#define TURNS 3000000
#endif
#ifndef INNER
#define INNER inner
#endif

static volatile unsigned long sink;

/* The hidden function's neighbour, whose name it must not get. */
void neighbour(void)
{
	sink = 0;
}

__attribute__((noinline)) static void INNER(void)
{
	for (int i = 0; i < TURNS; i++)
		sink++;
}

void work(void)
{
	INNER();
	sink++;
}
