/* with_pid PID COMMAND...: runs the command as that process id. */
#include <linux/sched.h>
#include <signal.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

int main(int argc, char **argv)
{
	pid_t pid = argc > 2 ? atoi(argv[1]) : 0;
	struct clone_args how = { .exit_signal = SIGCHLD,
				  .set_tid = (uintptr_t)&pid,
				  .set_tid_size = 1 };

	if (syscall(SYS_clone3, &how, sizeof how) == 0)
		execv(argv[2], argv + 2);
	return wait(NULL) != pid;
}
