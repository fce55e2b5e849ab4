#include "capture/ptrace/call_restart.h"

#include "base/file.h"
#include "base/process_memory.h"
#include "base/text.h"
#include "capture/host/task_files.h"
#include "capture/ptrace/task_activity.h"

#include <elf.h>
#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/user.h>
#include <unistd.h>

/* The kernel's own result for "again, unless a handler runs". x86 and PowerPC look at it after the
 * stop. Nowhere is close repeated, as its descriptor has gone even so. */
enum { RESTART_UNLESS_HANDLED = 514 };

#if defined __x86_64__

void call_restart(pid_t tid, int signal)
{
	enum { NARROW_CODE = 0x23, NARROW_CLOSE = 6 };
	struct user_regs_struct saved;

	(void)signal;
	if (ptrace(PTRACE_GETREGS, tid, NULL, &saved) != 0 || (int)saved.orig_rax < 0)
		return;

	bool is_narrow = saved.cs == NARROW_CODE;
	long result = is_narrow ? (int)saved.rax : (long)saved.rax;

	if (result == -EINTR && saved.orig_rax != (is_narrow ? NARROW_CLOSE : SYS_close))
		ptrace(PTRACE_POKEUSER, tid, offsetof(struct user_regs_struct, rax),
		       -(long)RESTART_UNLESS_HANDLED);
}

#elif defined __powerpc__

/* The return from a handler leaves another number for the trap. */
void call_restart(pid_t tid, int signal)
{
	enum { BY_SC = 0xc00, BY_SCV = 0x3000, HAS_FAILED = 0x10000000 };
	struct pt_regs saved;

	(void)signal;
	if (ptrace(PTRACE_GETREGS, tid, NULL, &saved) != 0 || saved.gpr[0] == SYS_close)
		return;

	long sign = saved.trap == BY_SCV ? -1 : saved.trap == BY_SC && (saved.ccr & HAS_FAILED);

	if (sign && (long)saved.gpr[3] == sign * EINTR)
		ptrace(PTRACE_POKEUSER, tid, PT_R3 * sizeof(long), sign * RESTART_UNLESS_HANDLED);
}

#elif defined __arm__ || defined __aarch64__

/* These kernels have decided before the stop, so the thread is put back on its `svc` by hand. But a
 * handler that returns to a true EINTR leaves the same registers. */

#define BIT_OF(signal) (UINT64_C(1) << ((signal)-1))

static bool is_epoll(pid_t tid, unsigned long fd)
{
	char name[32], target[PATH_MAX];

	snprintf(name, sizeof name, "fd/%lu", fd);
	return task_file_read_link(tid, name, target) &&
	       text_equals(target, "anon_inode:[eventpoll]");
}

static bool follows_instruction(pid_t tid, uint64_t pc, uint32_t wanted, size_t size)
{
	uint32_t instruction = 0;

	return process_memory_read(tid, pc - size, &instruction, size) && instruction == wanted;
}

#ifdef __arm__

typedef struct user_regs saved_registers;

static long result_in(const saved_registers *saved)
{
	return (long)saved->uregs[0];
}

/* An arm64 kernel, or one before Linux 5.15, does not say which call was the latest. But a handler
 * leaves its own result as the first argument. */
static bool is_in_call(pid_t tid, unsigned long call, unsigned long first_argument)
{
	char path[64];

	snprintf(path, sizeof path, "/proc/%d/syscall", tid);

	long latest = file_read_number(path, -1);

	if (latest > 0)
		return latest == (long)call;
	return (call == SYS_epoll_wait || call == SYS_epoll_pwait || call == SYS_epoll_pwait2) &&
	       is_epoll(tid, first_argument);
}

static bool rewind_call(pid_t tid, const struct stopped_task *task, saved_registers *saved)
{
	enum { RESULT, CALL = 7, PC = 15, STATUS, FIRST_ARGUMENT, IN_THUMB = 0x20 };
	unsigned long *words = saved->uregs;
	size_t size = words[STATUS] & IN_THUMB ? 2 : 4;

	(void)task;
	if (words[CALL] == SYS_close ||
	    (long)words[FIRST_ARGUMENT] == -1 /* after an interrupt */ ||
	    !follows_instruction(tid, words[PC], size == 2 ? 0xdf00 : 0xef000000, size))
		return false;
	words[PC] -= size;
	words[RESULT] = words[FIRST_ARGUMENT];
	return is_in_call(tid, words[CALL], words[FIRST_ARGUMENT]);
}

#else

typedef struct user_regs_struct saved_registers;

static long result_in(const saved_registers *saved)
{
	return (long)saved->regs[0];
}

/* Fails unless there is exactly one. */
static bool find_sole_epoll(pid_t tid, uint64_t limit, unsigned long long *found)
{
	enum { MOST_DESCRIPTORS = 1024 };
	uint64_t count = 0;

	for (unsigned long fd = 0; fd < limit && limit <= MOST_DESCRIPTORS && count < 2; fd++) {
		if (is_epoll(tid, fd)) {
			*found = fd;
			count++;
		}
	}
	return count == 1;
}

/* The result has replaced the first argument, and no tracer can get that back. It can only be
 * deduced, for the programs that have the least reason to expect EINTR. */
static bool rewind_call(pid_t tid, const struct stopped_task *task, saved_registers *saved)
{
	enum { RESULT, CALL = 8 };
	/* Their handlers do not return to a call. The last two are the C library's own. */
	const uint64_t harmless = BIT_OF(SIGSEGV) | BIT_OF(SIGBUS) | BIT_OF(SIGILL) |
				  BIT_OF(SIGFPE) | BIT_OF(32) | BIT_OF(33);

	if ((saved->regs[CALL] != SYS_epoll_pwait && saved->regs[CALL] != SYS_epoll_pwait2) ||
	    !follows_instruction(tid, saved->pc, 0xd4000001, 4) || (task->caught & ~harmless))
		return false;
	saved->pc -= 4;
	return find_sole_epoll(tid, task->descriptor_limit, &saved->regs[RESULT]);
}

#endif

void call_restart(pid_t tid, int signal)
{
	saved_registers saved;
	struct iovec place = { &saved, sizeof saved };
	uint64_t mask;

	if (ptrace(PTRACE_GETREGSET, tid, (long)NT_PRSTATUS, &place) != 0 ||
	    place.iov_len != sizeof saved || result_in(&saved) != -EINTR)
		return;

	const struct stopped_task task = stopped_task_read(tid);
	const uint64_t pending = task.pending | (signal ? BIT_OF(signal) : 0);

	if (!rewind_call(tid, &task, &saved) || (pending & task.caught & ~task.blocked) ||
	    ptrace(PTRACE_SETREGSET, tid, (long)NT_PRSTATUS, &place) != 0)
		return;
	/* This ends the mask of a call like epoll_pwait. A signal that only that lets through then
	 * waits for the repeated call, and interrupts it. */
	if (ptrace(PTRACE_GETSIGMASK, tid, sizeof mask, &mask) == 0)
		ptrace(PTRACE_SETSIGMASK, tid, sizeof mask, &mask);
}

#else

void call_restart(pid_t tid, int signal)
{
	(void)tid;
	(void)signal;
}

#endif
