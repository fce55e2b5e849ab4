/* Linked into a program, samples it with a timer and writes its registers and stack to perf.data,
 * in its own byte order. That works under qemu-user, which has no perf_event_open. Ends the
 * program when it has enough. */
#define _GNU_SOURCE
#include <link.h>
#include <linux/perf_event.h>
#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>
#include <sys/utsname.h>
#include <unistd.h>

enum { SAMPLES = 3000, MOST_COPIED = 16384, PID = 1 };
enum { RECORD_ATTR = 64, RECORD_FEATURE = 80, FEATURE_ARCH = 6 };

/* Where the registers are, in perf's order, and what the kernel's vDSO returns from signals with.
 */
#if defined(__arm__)
#define REGISTERS(context) &(context)->uc_mcontext.arm_r0
enum { COUNT = 16, SP = 13, PC = 15 };
#elif defined(__aarch64__)
#define REGISTERS(context) (context)->uc_mcontext.regs
#define TRAMPOLINE "mov x8, #139; svc #0"
enum { COUNT = 33, SP = 31, PC = 32 };
#elif defined(__powerpc64__)
#define REGISTERS(context) (context)->uc_mcontext.gp_regs
enum { COUNT = 37, SP = 1, PC = 32 };
#elif defined(__powerpc__)
#define REGISTERS(context) (context)->uc_mcontext.uc_regs->gregs
enum { COUNT = 37, SP = 1, PC = 32 };
#else
#define REGISTERS(context) &(context)->uc_mcontext
#ifdef __riscv
#define TRAMPOLINE "li a7, 139; ecall"
#endif
enum { COUNT = 32, SP = 2, PC = 0 };
#endif

extern void *__libc_stack_end;
extern const char __ehdr_start[];

static FILE *out;
static pthread_t main_thread;
static char program[256];

static void put(const void *bytes, size_t size)
{
	fwrite(bytes, 1, size, out);
}

static void put_word(uint64_t word)
{
	put(&word, sizeof word);
}

static void put_header(uint32_t type, size_t size)
{
	struct perf_event_header header = { type, PERF_RECORD_MISC_USER, (uint16_t)(8 + size) };

	put(&header, sizeof header);
}

static void put_mapping(uint64_t start, uint64_t size, uint64_t offset, const char *path)
{
	char padded[256] = "";

	snprintf(padded, sizeof padded, "%s", path);
	put_header(PERF_RECORD_MMAP, 32 + sizeof padded);
	put((uint32_t[]){ PID, PID }, 8);
	put_word(start);
	put_word(size);
	put_word(offset);
	put(padded, sizeof padded);
}

static int put_binary(struct dl_phdr_info *binary, size_t size, void *unused)
{
	char path[256];

	snprintf(path, sizeof path, "%s%s", getenv("QEMU_LD_PREFIX"), binary->dlpi_name);
	for (const ElfW(Phdr) *segment = binary->dlpi_phdr;
	     segment < binary->dlpi_phdr + binary->dlpi_phnum; segment++)
		if (segment->p_type == PT_LOAD && segment->p_flags & PF_X)
			put_mapping(binary->dlpi_addr + segment->p_vaddr, segment->p_memsz,
				    segment->p_offset, *binary->dlpi_name ? path : program);
	return !size && unused;
}

/* qemu-user keeps its trampoline in memory that no file holds. This maps a copy over it. */
static void map_trampoline(uintptr_t address)
{
#ifdef TRAMPOLINE
	extern const char trampoline[] __attribute__((visibility("hidden")));

	__asm__(".pushsection .text.trampoline, \"ax\"; .zero 8; trampoline: " TRAMPOLINE
		"; .zero 8; .popsection");
	put_mapping(address - 8, 24, (uintptr_t)trampoline - 8 - (uintptr_t)__ehdr_start, program);
#else
	(void)address;
#endif
}

static void start_timer(void)
{
	setitimer(ITIMER_REAL, &(struct itimerval){ .it_value.tv_usec = 30 }, NULL);
}

static void take_sample(int number, siginfo_t *cause, void *context)
{
	static int taken;
	const unsigned long *registers = (const void *)REGISTERS((ucontext_t *)context);
	/* glibc keeps a thread's description on top of its stack. */
	uintptr_t top =
		pthread_self() == main_thread ? (uintptr_t)__libc_stack_end : pthread_self();
	size_t size =
		(top - registers[SP] < MOST_COPIED ? top - registers[SP] + 64 : MOST_COPIED) & ~7UL;

	(void)number;
	(void)cause;
	if (!taken)
		map_trampoline((uintptr_t)__builtin_return_address(0));
	put_header(PERF_RECORD_SAMPLE, (5 + COUNT) * sizeof(uint64_t) + size);
	put_word(registers[PC]);
	put((uint32_t[]){ PID, PID }, 8);
	put_word(sizeof(long) == 8 ? PERF_SAMPLE_REGS_ABI_64 : PERF_SAMPLE_REGS_ABI_32);
	for (int i = 0; i < COUNT; i++)
		put_word(registers[i]);
	put_word(size);
	put((const void *)registers[SP], size);
	put_word(size);
	if (++taken == SAMPLES)
		_exit(fclose(out));
	start_timer();
}

__attribute__((constructor)) static void start(void)
{
	struct perf_event_attr attr = {
		.type = PERF_TYPE_SOFTWARE,
		.size = sizeof attr,
		.sample_period = 1,
		.sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_REGS_USER |
			       PERF_SAMPLE_STACK_USER,
		.sample_regs_user = (UINT64_C(1) << COUNT) - 1,
	};
	struct utsname machine;
	uint32_t length = 60;

	main_thread = pthread_self();
	out = fopen("perf.data", "w");
	if (!out || uname(&machine) || readlink("/proc/self/exe", program, sizeof program - 1) < 0)
		exit(1);
	put_word(UINT64_C(0x32454c4946524550));
	put_word(16);
	put_header(RECORD_ATTR, sizeof attr);
	put(&attr, sizeof attr);
	put_header(RECORD_FEATURE, 8 + sizeof length + length);
	put_word(FEATURE_ARCH);
	put(&length, sizeof length);
	put(machine.machine, length);
	dl_iterate_phdr(put_binary, NULL);
	sigaction(SIGALRM,
		  &(struct sigaction){ .sa_sigaction = take_sample,
				       .sa_flags = SA_SIGINFO | SA_RESTART },
		  NULL);
	start_timer();
}
