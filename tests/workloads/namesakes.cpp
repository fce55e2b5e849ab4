/* Different functions with one name, and one function in several places. Build it twice, the second
 * time as another file with -DOTHER, and link the two. Each gets a different share of the time. */
extern volatile long sink;

#define KEEP __attribute__((noinline))
#define INLINED __attribute__((always_inline)) inline
#define SPIN(turns)                                                                                \
	for (long i = 0; i < (turns)*6000000L; i++)                                                \
	sink = sink + i

#ifdef OTHER
enum { TURNS = 2 };
#else
enum { TURNS = 5 };
#endif

KEEP static void process()
{
	SPIN(TURNS);
}

INLINED static void prepare()
{
	SPIN(TURNS + 1);
}

INLINED void everywhere()
{
	SPIN(2);
}

#ifdef OTHER
void other()
{
	process();
	prepare();
	everywhere();
}
#else
volatile long sink;

void other();

KEEP void solve(int)
{
	SPIN(4);
}

KEEP void solve(double)
{
	SPIN(1);
}

KEEP void parse()
{
	[]() __attribute__((always_inline))
	{
		SPIN(3);
	}
	();
}

KEEP void render()
{
	[]() __attribute__((always_inline))
	{
		SPIN(2);
	}
	();
	[]() __attribute__((always_inline))
	{
		SPIN(1);
	}
	();
}

int main()
{
	process();
	prepare();
	everywhere();
	other();
	solve(1);
	solve(1.0);
	parse();
	render();
}
#endif
