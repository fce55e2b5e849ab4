/* awkward KIND ROUNDS: does equal work by turns in first_half(), called from main, and in
 * second_half(), which is on a stack of some awkward kind. Prints the CPU seconds of each half.
 * The comment on each kind gives the true stack between second_half and main. */
#define _GNU_SOURCE
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <ucontext.h>

#define KEEP __attribute__((noinline))
#define USE(x) __asm__ volatile("" : "+r"(x) : : "memory")

enum { SMALL_STACK = 64 << 10, LARGE_STACK = 1 << 20, DEPTH = 4000 };

static double seconds[2];
static unsigned long turns;
static char *heap_stack;
static volatile int sink;

static double cpu_seconds(void)
{
	struct timespec now;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static inline __attribute__((always_inline)) void work(int half)
{
	double start = cpu_seconds();

	for (unsigned long i = 0, x = 1; i < turns; i++) {
		x = x * 0x5851f42d + 1;
		USE(x);
	}
	seconds[half] += cpu_seconds() - start;
}

KEEP void first_half(void)
{
	work(0);
}

KEEP void second_half(void)
{
	work(1);
}

#define UNDER_BUFFER(name, size, callee)                                                           \
	KEEP void name(void)                                                                       \
	{                                                                                          \
		static int is_filled;                                                              \
		char space[size], *bytes = space;                                                  \
                                                                                                   \
		if (!is_filled++)                                                                  \
			memset(space, 1, sizeof space);                                            \
		USE(bytes);                                                                        \
		callee();                                                                          \
		USE(bytes);                                                                        \
	}

/* buffer */
UNDER_BUFFER(buffer, 2 << 20, second_half)

/* buffer <- third <- huge, which take 7.8 MB */
UNDER_BUFFER(third, 2 << 20, buffer)
UNDER_BUFFER(huge, 3500 << 10, third)

KEEP void descend(int depth)
{
	volatile char frame[96];

	frame[0] = 1;
	if (depth > 1)
		descend(depth - 1);
	else
		second_half();
	sink += frame[0];
}

KEEP void descend_widely(int depth)
{
	volatile char frame[1500];

	frame[0] = 1;
	if (depth > 1)
		descend_widely(depth - 1);
	else
		second_half();
	sink += frame[0];
}

/* descend x DEPTH <- deep */
KEEP void deep(void)
{
	descend(DEPTH);
	sink++;
}

/* descend x 1000 <- middling, which is just small enough to be copied whole */
KEEP void middling(void)
{
	descend(1000);
	sink++;
}

/* descend_widely x DEPTH <- wide */
KEEP void wide(void)
{
	descend_widely(DEPTH);
	sink++;
}

static void run_on(char *stack, size_t size, void (*function)(void))
{
	static ucontext_t home, away;

	getcontext(&away);
	away.uc_stack = (stack_t){ .ss_sp = stack, .ss_size = size };
	away.uc_link = &home;
	makecontext(&away, function, 0);
	swapcontext(&home, &away);
}

/* Nothing, not even main. */
KEEP void coroutine(void)
{
	run_on(heap_stack, SMALL_STACK, second_half);
}

/* descend x DEPTH <- deep, and not main */
KEEP void deep_coroutine(void)
{
	run_on(heap_stack, LARGE_STACK, deep);
}

KEEP void handler(int number)
{
	second_half();
	sink += number;
}

KEEP void interrupted(void)
{
	raise(SIGUSR1);
	sink++;
}

static void handle_on(char *stack, size_t size)
{
	sigaltstack(&(stack_t){ .ss_sp = stack, .ss_size = size }, NULL);
	sigaction(SIGUSR1, &(struct sigaction){ .sa_handler = handler, .sa_flags = SA_ONSTACK },
		  NULL);
}

/* handler <- (libc) <- interrupted <- signal_stack */
KEEP void signal_stack(void)
{
	handle_on(heap_stack, SMALL_STACK);
	interrupted();
	sink++;
}

/* The same <- inner_signal_stack, whose frame holds the handler's stack */
KEEP void inner_signal_stack(void)
{
	char stack[SMALL_STACK];

	handle_on(stack, sizeof stack);
	interrupted();
	sink++;
}

/* handler <- (libc) <- interrupted, and not main */
KEEP void signal_in_coroutine(void)
{
	handle_on(heap_stack + LARGE_STACK / 2, SMALL_STACK);
	run_on(heap_stack, SMALL_STACK, interrupted);
}

#ifdef __x86_64__
/* Each calls a function on another stack, and its table says where it keeps the old sp. */
void switch_by_fp(void (*callee)(void), char *top);
void switch_by_rbx(void (*callee)(void), char *top);
void switch_by_link(void (*callee)(void), char *top);

#define SWITCH_BY(name, reg)                                                                       \
	".type " name ", @function\n" name ": .cfi_startproc\n"                                    \
	"push " reg "; .cfi_adjust_cfa_offset 8; .cfi_offset " reg ", -16\n"                       \
	"mov %rsp, " reg "; .cfi_def_cfa_register " reg "\n"                                       \
	"mov %rsi, %rsp; call *%rdi; mov " reg ", %rsp\n"                                          \
	"pop " reg "; .cfi_def_cfa %rsp, 8; ret; .cfi_endproc; .size " name ", . - " name "\n"

__asm__(".text\n" SWITCH_BY("switch_by_fp", "%rbp") SWITCH_BY("switch_by_rbx", "%rbx"));
__asm__(".type switch_by_link, @function\n"
	"switch_by_link: .cfi_startproc\n"
	"mov %rsp, -16(%rsi); lea -16(%rsi), %rsp\n"
	".cfi_escape 0x0f, 5, 0x77, 0, 0x06, 0x23, 8\n" /* the CFA is *sp + 8 */
	"call *%rdi; pop %rsp; .cfi_def_cfa %rsp, 8; ret\n"
	".cfi_endproc; .size switch_by_link, . - switch_by_link\n");

/* switch_by_fp <- by_fp, and likewise */
#define SWITCHED(name)                                                                             \
	KEEP void name(void)                                                                       \
	{                                                                                          \
		switch_##name(second_half, heap_stack + SMALL_STACK);                              \
		sink++;                                                                            \
	}

SWITCHED(by_fp)
SWITCHED(by_rbx)
SWITCHED(by_link)

KEEP void lower_fiber(void)
{
	switch_by_fp(second_half, heap_stack + LARGE_STACK);
	sink++;
}

/* switch_by_fp <- lower_fiber <- switch_by_link <- nested, with the inner stack the higher */
KEEP void nested(void)
{
	switch_by_link(lower_fiber, heap_stack + SMALL_STACK);
	sink++;
}
#endif

struct kind {
	const char *name;
	void (*run)(void);
};

#define KIND(function) ((struct kind){ #function, function })

int main(int argc, char **argv)
{
	const struct kind kinds[] = {
		KIND(buffer),
		KIND(huge),
		KIND(deep),
		KIND(middling),
		KIND(wide),
		KIND(coroutine),
		KIND(deep_coroutine),
		KIND(signal_stack),
		KIND(inner_signal_stack),
		KIND(signal_in_coroutine),
#ifdef __x86_64__
		KIND(by_fp),
		KIND(by_rbx),
		KIND(by_link),
		KIND(nested),
#endif
	};
	enum { HEAP = 8 * LARGE_STACK };

	/* The stack is at the bottom of a heap that can all be read. */
	heap_stack = memset(malloc(HEAP), 1, HEAP);
	for (size_t i = 0; argc == 3 && i < sizeof kinds / sizeof *kinds; i++) {
		if (strcmp(argv[1], kinds[i].name) != 0)
			continue;
		for (unsigned long round = 0; round < strtoul(argv[2], NULL, 10); round++) {
			turns = 4000000 +
				round * 2472133 % 4000000; /* not in step with the samples */
			first_half();
			kinds[i].run();
		}
		printf("%f %f\n", seconds[0], seconds[1]);
		return 0;
	}
	return 1;
}
