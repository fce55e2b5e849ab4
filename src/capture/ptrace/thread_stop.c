#include "capture/ptrace/thread_stop.h"

#include "base/file.h"
#include "base/running_kernel.h"
#include "capture/host/saved_registers.h"
#include "capture/ptrace/call_restart.h"

#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/procfs.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/user.h>
#include <sys/wait.h>
#include <unistd.h>

/* By perf's numbers. */
#if defined __x86_64__ || defined __i386__
enum { NARROW_PC = 8, WIDE_PC = 8 };
#elif defined __arm__ || defined __aarch64__
enum { NARROW_PC = 15, WIDE_PC = 32 };
#elif defined __powerpc__
enum { NARROW_PC = 32, WIDE_PC = 32 };
#else
enum { NARROW_PC = 0, WIDE_PC = 0 };
#endif

static long trace(enum __ptrace_request request, pid_t tid, long data)
{
	return ptrace(request, tid, NULL, data);
}

/* The kernel guards a process's memory file as it does attaching. */
bool thread_stop_is_allowed(pid_t pid, struct error *error)
{
	char path[64];

	if (trace(PTRACE_INTERRUPT, pid, 0) != 0 && errno != ESRCH)
		return fail(error,
			    "ptrace is forbidden here: %s\n"
			    "  In a container, start it with --cap-add SYS_PTRACE.",
			    strerror(errno));
	snprintf(path, sizeof path, "/proc/%d/mem", pid);

	int fd = open(path, O_RDONLY | O_CLOEXEC), cause = errno;
	long scope = kernel_setting("yama/ptrace_scope", 0);

	file_close(fd);
	if (fd >= 0)
		return true;
	if (scope)
		return fail(error,
			    "ptrace may not attach to %d: kernel.yama.ptrace_scope is %ld\n  %s",
			    pid, scope,
			    scope == 1 ? "Let plumb start the program, or run as root."
				       : "Run as root.");
	return fail(error, "ptrace may not attach to %d: %s\n  Run as its user, or as root.", pid,
		    strerror(cause));
}

bool thread_stop_request(pid_t tid)
{
	if (trace(PTRACE_SEIZE, tid, PTRACE_O_TRACEEXEC) != 0)
		return false;
	trace(PTRACE_INTERRUPT, tid, 0);
	return true;
}

/* A stop that is only looked at keeps its signal if this process is killed. */
bool thread_stop_next(struct thread_stop *stop)
{
	siginfo_t info = { 0 };

	if (waitid(P_ALL, 0, &info, WEXITED | WNOHANG | WNOWAIT | __WALL) != 0 || !info.si_pid)
		return false;

	bool is_stopped = info.si_code == CLD_TRAPPED || info.si_code == CLD_STOPPED;
	int event = info.si_status >> 8;

	*stop = (struct thread_stop){ info.si_pid, !is_stopped,
				      is_stopped && event == PTRACE_EVENT_EXEC,
				      is_stopped && !event ? info.si_status : 0 };
	if (stop->follows_exec) /* until then, requests under its new id are refused */
		waitpid(stop->tid, NULL, WNOHANG | __WALL);
	return true;
}

static size_t read_register_set(pid_t tid, long kind, void *bytes, size_t size)
{
	struct iovec place = { bytes, size };

	return ptrace(PTRACE_GETREGSET, tid, kind, &place) == 0 ? place.iov_len : 0;
}

bool thread_stop_read(struct waiting_thread *thread)
{
	union {
		uint64_t wide[64];
		uint32_t narrow[128];
	} saved = { 0 };
	size_t size = read_register_set(thread->tid, NT_PRSTATUS, &saved, sizeof saved);

	if (!size)
		return false;
	if (sizeof(long) == sizeof(uint32_t) || size < sizeof(elf_gregset_t)) {
		saved_registers_take_narrow(saved.narrow, thread);
		thread->pc = thread->registers[NARROW_PC];
		return true;
	}
	saved_registers_take(saved.wide, thread);
	thread->pc = thread->registers[WIDE_PC];
#if defined __x86_64__
	thread->thread_pointer = saved.wide[offsetof(struct user_regs_struct, fs_base) / 8];
#elif defined __aarch64__
	read_register_set(thread->tid, NT_ARM_TLS, &thread->thread_pointer,
			  sizeof thread->thread_pointer);
#endif
	return true;
}

void thread_stop_release(const struct thread_stop *stop)
{
	call_restart(stop->tid, stop->signal);
	trace(PTRACE_DETACH, stop->tid, stop->signal);
}
