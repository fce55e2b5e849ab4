/* forbid events|ptrace COMMAND...: runs it with perf events denied, and for the second ptrace too.
 */
#include <errno.h>
#include <seccomp.h>
#include <string.h>
#include <unistd.h>

int main(int argc, char **argv)
{
	scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ALLOW);

	if (argc < 3)
		return 1;
	seccomp_rule_add(filter, SCMP_ACT_ERRNO(EPERM), SCMP_SYS(perf_event_open), 0);
	if (strcmp(argv[1], "ptrace") == 0)
		seccomp_rule_add(filter, SCMP_ACT_ERRNO(EPERM), SCMP_SYS(ptrace), 0);
	return seccomp_load(filter) || execvp(argv[2], argv + 2);
}
