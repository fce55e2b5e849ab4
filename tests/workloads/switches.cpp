// switches KIND: spends its time throwing, in a fiber, or switching between two.
#include <boost/context/fiber.hpp>
#include <cstring>
#include <ctime>
#include <ucontext.h>

#define KEEP extern "C" __attribute__((noinline))
#define FOR_A_WHILE                                                                                \
	while (clock() < CLOCKS_PER_SEC / 2)                                                       \
		for (int turn = 0; turn < 1000; turn++)

static volatile int sink;

struct Guard {
	~Guard()
	{
		sink = 1;
	}
};

KEEP void thrower()
{
	if (sink >= 0)
		throw 1;
}

KEEP void middle()
{
	Guard guard;

	thrower();
}

KEEP void catcher()
{
	try {
		middle();
	} catch (int) {
		sink = 2;
	}
}

KEEP void spin()
{
	for (int i = 0; i < 1000; i++)
		sink = i;
}

KEEP void in_fiber()
{
	FOR_A_WHILE spin();
}

static ucontext_t home, away;

KEEP void go_home()
{
	swapcontext(&away, &home);
	sink = 3;
}

KEEP void stay_away()
{
	for (;;)
		go_home();
}

KEEP void go_away()
{
	swapcontext(&home, &away);
	sink = 4;
}

int main(int argc, char **argv) // NOLINT(bugprone-exception-escape)
{
	using boost::context::fiber;
	static char stack[1 << 16];

	if (argc == 2 && !strcmp(argv[1], "throw")) {
		FOR_A_WHILE catcher();
	} else if (argc == 2 && !strcmp(argv[1], "fiber")) {
		fiber{ [](fiber &&back) {
			in_fiber();
			return std::move(back);
		} }.resume();
	} else {
		getcontext(&away);
		away.uc_stack.ss_sp = stack;
		away.uc_stack.ss_size = sizeof stack;
		makecontext(&away, stay_away, 0);
		FOR_A_WHILE go_away();
	}
}
