// Two fibers switch in one function, so that each seems to return to the other's call.
#include <boost/context/detail/fcontext.hpp>
#include <ucontext.h>

#define KEPT extern "C" __attribute__((noipa))

namespace raw = boost::context::detail;

static volatile int sink;
static bool uses_boost;
static ucontext_t contexts[2];
static raw::fcontext_t other;
static char stack[1 << 16];

KEPT void work_of_first()
{
	sink++;
}

KEPT void work_of_second()
{
	sink--;
}

KEPT void pass(int self)
{
	if (uses_boost)
		other = raw::jump_fcontext(other, nullptr).fctx;
	else
		swapcontext(&contexts[self], &contexts[!self]);
	(self ? work_of_second : work_of_first)();
	sink++;
}

KEPT void second()
{
	for (;;)
		pass(1);
}

KEPT void first()
{
	for (int i = 0; i < 3; i++)
		pass(0);
	sink++;
}

static void enter(raw::transfer_t from)
{
	other = from.fctx;
	second();
}

int main(int argc, char **)
{
	uses_boost = argc > 1;
	other = raw::make_fcontext(stack + sizeof stack / 2, sizeof stack / 2, enter);
	getcontext(&contexts[1]);
	contexts[1].uc_stack = { stack + sizeof stack / 2, 0, sizeof stack / 2 };
	makecontext(&contexts[1], second, 0);
	first();
	return 0;
}
