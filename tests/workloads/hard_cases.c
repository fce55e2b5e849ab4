/* hard_cases NAME [LIBRARY...]: burns a quarter of a second under one kind of stack.
 * The comment on each case gives its true stack, leaf first, below main. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>
#include <ucontext.h>
#include <unistd.h>

#define KEEP __attribute__((noinline))
#define FOR_A_WHILE for (clock_t end = clock() + CLOCKS_PER_SEC / 4; clock() < end;)
#define OFTEN for (int turn = 0; turn < 100000; turn++)

enum { STACK_SIZE = 512 * 1024, DEPTH = 1500, TRAP_FLAG = 0x100 };

static volatile unsigned long sink;
static char **libraries;

KEEP void spin(void)
{
	for (int i = 0; i < 1000000; i++)
		sink++;
}

KEEP void descend(int depth)
{
	volatile char frame[96];

	frame[0] = 1;
	if (depth > 1)
		descend(depth - 1);
	else
		FOR_A_WHILE spin();
	sink += (unsigned long)frame[0];
}

/* (memset) <- clear */
KEEP void clear(void)
{
	static char bytes[64 * 1024];

	FOR_A_WHILE for (int i = 0; i < 100; i++) memset(bytes, i, sizeof bytes - sink % 2);
	sink += (unsigned long)bytes[sink % 2];
}

/* (vDSO) <- (libc) <- tell_time */
KEEP void tell_time(void)
{
	struct timespec now;

	FOR_A_WHILE OFTEN clock_gettime(CLOCK_MONOTONIC, &now);
}

/* strlen@plt <- measure, when built with -fno-builtin */
KEEP void measure(void)
{
	static const char *volatile text = "";

	FOR_A_WHILE OFTEN sink += strlen(text);
}

/* tiny <- call_tiny, with most samples in tiny's prologue and epilogue */
KEEP void tiny(void)
{
	volatile char frame[200];

	frame[0] = 0;
#ifdef __x86_64__
	__asm__ volatile("" ::: "rbx", "r12", "r13", "r14", "r15");
#endif
	sink += (unsigned long)frame[0];
}

KEEP void call_tiny(void)
{
	FOR_A_WHILE OFTEN tiny();
}

KEEP void inner_handler(int number)
{
	spin();
	sink += (unsigned long)number;
}

KEEP void outer_handler(int number)
{
	raise(SIGUSR2);
	sink += (unsigned long)number;
}

/* spin <- inner_handler <- (libc) <- outer_handler <- (libc) <- nest_signals */
KEEP void nest_signals(void)
{
	sigaction(SIGUSR1,
		  &(struct sigaction){ .sa_handler = outer_handler, .sa_flags = SA_ONSTACK }, NULL);
	signal(SIGUSR2, inner_handler);
	FOR_A_WHILE raise(SIGUSR1);
}

/* The same <- other_stack */
KEEP void other_stack(void)
{
	static char stack[STACK_SIZE];

	sigaltstack(&(stack_t){ .ss_sp = stack, .ss_size = sizeof stack }, NULL);
	nest_signals();
	sink++;
}

KEEP void coroutine_body(void)
{
	descend(DEPTH);
	sink++;
}

/* spin <- descend x DEPTH <- coroutine_body, and nothing else */
KEEP void coroutine(void)
{
	static ucontext_t outside, inside;

	getcontext(&inside);
	inside.uc_stack = (stack_t){ .ss_sp = malloc(STACK_SIZE), .ss_size = STACK_SIZE };
	inside.uc_link = &outside;
	makecontext(&inside, coroutine_body, 0);
	swapcontext(&outside, &inside);
}

KEEP void *thread_body(void *unused)
{
	descend(2 * DEPTH);
	sink++;
	return unused;
}

/* spin <- descend x 2 DEPTH <- thread_body <- (libc), and not main */
KEEP void deep_thread(void)
{
	pthread_t thread;

	pthread_create(&thread, NULL, thread_body, NULL);
	pthread_join(thread, NULL);
}

KEEP void *do_nothing(void *unused)
{
	return unused;
}

/* (kernel) <- (libc) <- churn_threads, and threads that only start and end */
KEEP void churn_threads(void)
{
	FOR_A_WHILE
	{
		pthread_t thread;

		pthread_create(&thread, NULL, do_nothing, NULL);
		pthread_join(thread, NULL);
	}
}

/* (kernel) <- clock <- ask_kernel */
KEEP void ask_kernel(void)
{
	FOR_A_WHILE sink++;
}

/* in_LIBRARY <- work <- load_in_turn, each library at the address of the one before */
KEEP void load_in_turn(void)
{
	FOR_A_WHILE for (char **path = libraries; *path; path++)
	{
		void *library = dlopen(*path, RTLD_NOW);

		((void (*)(void))dlsym(library, "work"))();
		dlclose(library);
	}
}

#ifdef __x86_64__
/* None of these has unwind information. `bare` saves a register, and leaves fp as its caller had
 * it. */
void framed(void (*callee)(void));
void bare(void (*callee)(void));
void restorer(void);
extern const char framed_end[];

__asm__(".text\n"
	".type framed, @function\n"
	"framed: push %rbp; mov %rsp, %rbp; sub $32, %rsp; call *%rdi; leave; ret\n"
	"framed_end: .size framed, . - framed\n"
	".type bare, @function\n"
	"bare: push %rbx; call *%rdi; pop %rbx; ret\n"
	".size bare, . - bare\n"
	"restorer: mov $15, %rax; syscall\n");

/* spin <- inner_handler <- (restorer, as musl has it; libc) <- own_restorer */
KEEP void own_restorer(void)
{
	const unsigned long has_restorer = 0x04000000;
	const unsigned long action[4] = { (unsigned long)inner_handler, has_restorer,
					  (unsigned long)restorer };

	syscall(SYS_rt_sigaction, SIGUSR1, action, NULL, sizeof(long));
	FOR_A_WHILE raise(SIGUSR1);
}

/* spin <- framed <- call_framed */
KEEP void call_framed(void)
{
	FOR_A_WHILE framed(spin);
}

KEEP void on_step(int number)
{
	(void)number;
	spin();
	sink++;
}

/* spin <- on_step <- (signal frame) <- each instruction in turn, the stub's too <- step_through.
 * Whether a timer ever stops in a stub depends on the CPU. */
KEEP void step_through(void)
{
	static const char *volatile text = "";

	sink += strlen(text);
	signal(SIGTRAP, on_step);
	FOR_A_WHILE
	{
		__builtin_ia32_writeeflags_u64(__builtin_ia32_readeflags_u64() | TRAP_FLAG);
		sink += strlen(text);
		__builtin_ia32_writeeflags_u64(__builtin_ia32_readeflags_u64() & ~TRAP_FLAG);
	}
}

/* spin <- bare <- call_bare */
KEEP void call_bare(void)
{
	FOR_A_WHILE bare(spin);
}

/* spin <- (generated code) <- call_generated */
KEEP void call_generated(void)
{
	char *page = mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC,
			  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	memcpy(page + 64, (const void *)framed, (size_t)(framed_end - (const char *)framed));
	FOR_A_WHILE((void (*)(void (*)(void)))(page + 64))(spin);
}
#endif

int main(int argc, char **argv)
{
#define CASE(function)                                                                             \
	{                                                                                          \
#function, function                                                                \
	}
	static const struct {
		const char *name;
		void (*run)(void);
	} cases[] = {
		CASE(clear),	     CASE(tell_time),	CASE(measure),	      CASE(call_tiny),
		CASE(nest_signals),  CASE(other_stack), CASE(coroutine),      CASE(deep_thread),
		CASE(churn_threads), CASE(ask_kernel),	CASE(load_in_turn),
#ifdef __x86_64__
		CASE(call_framed),   CASE(call_bare),	CASE(call_generated), CASE(own_restorer),
		CASE(step_through),
#endif
	};

	libraries = argv + 2;
	for (size_t i = 0; argc > 1 && i < sizeof cases / sizeof *cases; i++) {
		if (strcmp(argv[1], cases[i].name) == 0) {
			cases[i].run();
			return 0;
		}
	}
	return 1;
}
