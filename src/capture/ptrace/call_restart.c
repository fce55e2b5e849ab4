#include "capture/ptrace/call_restart.h"

#include "base/file.h"
#include "base/process_memory.h"
#include "base/text.h"
#include "capture/ptrace/task_activity.h"

#include <errno.h>
#include <stdio.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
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

#elif defined __arm__

/* Not above 0 on an arm64 kernel, or on one before Linux 5.15. */
static long latest_call(pid_t tid)
{
	char path[64];

	snprintf(path, sizeof path, "/proc/%d/syscall", tid);
	return file_read_number(path, -1);
}

static bool waits_for_events(pid_t tid, unsigned long call, unsigned long fd)
{
	char path[64], target[32] = "";

	snprintf(path, sizeof path, "/proc/%d/fd/%lu", tid, fd);
	return (call == SYS_epoll_wait || call == SYS_epoll_pwait || call == SYS_epoll_pwait2) &&
	       readlink(path, target, sizeof target - 1) > 0 &&
	       text_equals(target, "anon_inode:[eventpoll]");
}

/* A handler that returns to a true EINTR leaves the same registers, but for the first argument. */
static bool is_in_call(pid_t tid, unsigned long call, unsigned long first_argument)
{
	long latest = latest_call(tid);

	return latest > 0 ? latest == (long)call : waits_for_events(tid, call, first_argument);
}

/* This kernel has decided before the stop, so the thread is put back on its `svc` by hand. */
void call_restart(pid_t tid, int signal)
{
	enum { RESULT, CALL = 7, PC = 15, STATUS, FIRST_ARGUMENT, IN_THUMB = 0x20 };
	struct user_regs saved;
	unsigned long *words = saved.uregs;
	uint32_t instruction = 0;
	uint64_t mask;

	if (ptrace(PTRACE_GETREGS, tid, NULL, &saved) != 0 || (long)words[RESULT] != -EINTR ||
	    words[CALL] == SYS_close || (long)words[FIRST_ARGUMENT] == -1 /* after an interrupt */)
		return;

	size_t size = words[STATUS] & IN_THUMB ? 2 : 4;

	words[PC] -= size;
	words[RESULT] = words[FIRST_ARGUMENT];
	if (!process_memory_read(tid, words[PC], &instruction, size) ||
	    instruction != (size == 2 ? 0xdf00 : 0xef000000) ||
	    !is_in_call(tid, words[CALL], words[FIRST_ARGUMENT]) ||
	    task_will_run_handler(tid, signal) || ptrace(PTRACE_SETREGS, tid, NULL, &saved) != 0)
		return;
	/* This ends the mask of a call like epoll_pwait. A signal that only that lets through then
	 * waits for the repeated call, and interrupts it. */
	if (ptrace(PTRACE_GETSIGMASK, tid, sizeof mask, &mask) == 0)
		ptrace(PTRACE_SETSIGMASK, tid, sizeof mask, &mask);
}

#else

/* On arm64 the result has replaced the call's first argument, which no tracer can get back. */
void call_restart(pid_t tid, int signal)
{
	(void)tid;
	(void)signal;
}

#endif
