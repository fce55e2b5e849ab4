#include "syscalls/known_syscalls.h"

#include <linux/audit.h>

// clang-format off
#define CALL(names, arguments) { names, arguments, EFFECT_NONE, NULL }
#define CALL_THAT(effect, names, arguments) { names, arguments, EFFECT_##effect, NULL }
#define MAKER(names, arguments, made) { names, arguments, EFFECT_MAKES, made }

/* The arguments have the kernel's names, which perf shows too. */
static const struct known_syscall calls[] = {
	/* Files. */
	CALL("read write", "fd:fd buf count:size"),
	CALL("pread64 pwrite64", "fd:fd buf count:size pos:i64"),
	CALL("readv writev", "fd:fd vec vlen:size"),
	CALL("preadv pwritev preadv2 pwritev2", "fd:fd vec vlen:size pos_l:size"),
	CALL_THAT(OPENS, "open", "filename:path flags:open mode:mode"),
	CALL_THAT(OPENS, "openat", "dfd:dir filename:path flags:open mode:mode"),
	CALL_THAT(OPENS, "openat2", "dfd:dir filename:path how:*open usize:size"),
	CALL_THAT(OPENS, "creat", "pathname:path mode:mode"),
	CALL_THAT(CLOSES, "close", "fd:fd"),
	CALL_THAT(CLOSES_RANGE, "close_range", "fd:int max_fd:int flags:range"),
	CALL_THAT(DUPLICATES, "dup", "fildes:fd"),
	CALL_THAT(DUPLICATES, "dup2", "oldfd:fd newfd:int"),
	CALL_THAT(DUPLICATES, "dup3", "oldfd:fd newfd:int flags:fdflags"),
	CALL_THAT(CONTROLS, "fcntl fcntl64", "fd:fd cmd:fcntl arg:hex"),
	CALL("ioctl", "fd:fd cmd:ioctl arg:hex"),
	CALL("flock", "fd:fd cmd:flock"),
	CALL("lseek", "fd:fd offset:long whence:whence"),
	CALL("_llseek", "fd:fd offset_high:size offset_low:size result whence:whence"),
	CALL("fsync fdatasync syncfs", "fd:fd"),
	CALL("ftruncate", "fd:fd length:long"),
	CALL("ftruncate64", "fd:fd length:i64"),
	CALL("truncate", "path:path length:long"),
	CALL("truncate64", "path:path length:i64"),
	CALL("fallocate", "fd:fd mode:hex offset:i64 len:i64"),
	CALL("fadvise64", "fd:fd offset:i64 len:size advice:int"),
	CALL("sendfile sendfile64", "out_fd:fd in_fd:fd offset count:size"),
	CALL("splice copy_file_range", "fd_in:fd off_in fd_out:fd off_out len:size flags:hex"),
	CALL("getdents getdents64", "fd:fd dirent count:size"),
	CALL("stat lstat stat64 lstat64", "filename:path statbuf"),
	CALL("fstat fstat64", "fd:fd statbuf"),
	CALL("newfstatat fstatat64", "dfd:dir filename:path statbuf flag:at"),
	CALL("statx", "dfd:dir filename:path flags:at mask:hex buffer"),
	CALL("statfs", "pathname:path buf"),
	CALL("statfs64", "pathname:path sz:size buf"),
	CALL("fstatfs", "fd:fd buf"),
	CALL("fstatfs64", "fd:fd sz:size buf"),
	CALL("access", "filename:path mode:access"),
	CALL("faccessat", "dfd:dir filename:path mode:access"),
	CALL("faccessat2", "dfd:dir filename:path mode:access flags:accessat"),
	CALL("readlink", "path:path buf bufsiz:int"),
	CALL("readlinkat", "dfd:dir pathname:path buf bufsiz:int"),
	CALL("getcwd", "buf size:size"),
	CALL_THAT(CHANGES_FOLDER, "chdir", "filename:path"),
	CALL_THAT(CHANGES_FOLDER, "fchdir", "fd:fd"),
	CALL("chroot rmdir unlink", "pathname:path"),
	CALL("unlinkat", "dfd:dir pathname:path flag:at"),
	CALL("mkdir chmod", "pathname:path mode:mode"),
	CALL("mkdirat fchmodat", "dfd:dir pathname:path mode:mode"),
	CALL("fchmodat2", "dfd:dir filename:path mode:mode flags:at"),
	CALL("fchmod", "fd:fd mode:mode"),
	CALL("mknod", "filename:path mode:mode dev:hex"),
	CALL("mknodat", "dfd:dir filename:path mode:mode dev:hex"),
	CALL("chown lchown chown32 lchown32", "filename:path user:int group:int"),
	CALL("fchown fchown32", "fd:fd user:int group:int"),
	CALL("fchownat", "dfd:dir filename:path user:int group:int flag:at"),
	CALL("rename link symlink", "oldname:path newname:path"),
	CALL("renameat", "olddfd:dir oldname:path newdfd:dir newname:path"),
	CALL("renameat2", "olddfd:dir oldname:path newdfd:dir newname:path flags:rename"),
	CALL("linkat", "olddfd:dir oldname:path newdfd:dir newname:path flags:at"),
	CALL("symlinkat", "oldname:path newdfd:dir newname:path"),
	CALL("utime utimes", "filename:path times"),
	CALL("utimensat utimensat_time64", "dfd:dir filename:path utimes flags:at"),
	CALL("umask", "mask:mode"),
	CALL("getxattr lgetxattr", "pathname:path name:text value size:size"),
	CALL("fgetxattr", "fd:fd name:text value size:size"),
	CALL("setxattr lsetxattr", "pathname:path name:text value size:size flags:hex"),
	CALL("fsetxattr", "fd:fd name:text value size:size flags:hex"),
	CALL("listxattr llistxattr", "pathname:path list size:size"),
	CALL("flistxattr", "fd:fd list size:size"),
	CALL("removexattr lremovexattr", "pathname:path name:text"),
	CALL("mount", "dev_name:path dir_name:path type:text flags:hex data"),
	CALL("umount2", "name:path flags:hex"),

	/* Files without a path, and waiting for files. */
	MAKER("pipe", "fildes:fds", "pipe"),
	MAKER("pipe2", "fildes:fds flags:fdflags", "pipe"),
	MAKER("eventfd2", "count:int flags:eventfd", "eventfd"),
	MAKER("memfd_create", "uname:text flags:memfd", "memfd"),
	MAKER("timerfd_create", "clockid:clock flags:fdflags", "timerfd"),
	CALL("timerfd_settime timerfd_settime64", "ufd:fd flags:timer utmr otmr"),
	MAKER("signalfd4", "ufd:fd user_mask sizemask:size flags:fdflags", "signalfd"),
	MAKER("inotify_init1", "flags:fdflags", "inotify"),
	CALL("inotify_add_watch", "fd:fd pathname:path mask:hex"),
	MAKER("epoll_create", "size:int", "eventpoll"),
	MAKER("epoll_create1", "flags:fdflags", "eventpoll"),
	CALL("epoll_ctl", "epfd:fd op:epoll fd:fd event"),
	CALL("epoll_wait", "epfd:fd events maxevents:int timeout:int"),
	CALL("epoll_pwait", "epfd:fd events maxevents:int timeout:int sigmask"),
	CALL("epoll_pwait2", "epfd:fd events maxevents:int timeout:time64 sigmask"),
	CALL("poll", "ufds nfds:int timeout_msecs:int"),
	CALL("ppoll", "ufds nfds:int tsp:time sigmask"),
	CALL("ppoll_time64", "ufds nfds:int tsp:time64 sigmask"),
	CALL("select _newselect", "n:int inp outp exp tvp"),
	CALL("pselect6", "n:int inp outp exp tsp:time sig"),
	CALL("pselect6_time64", "n:int inp outp exp tsp:time64 sig"),
	CALL_THAT(USES_RING, "io_uring_setup", "entries:int params"),
	CALL_THAT(USES_RING, "io_uring_enter", "fd:fd to_submit:int min_complete:int flags:hex argp argsz:size"),

	/* Memory. */
	CALL_THAT(RETURNS_ADDRESS, "brk", "brk"),
	CALL_THAT(RETURNS_ADDRESS, "mmap", "addr len:size prot:prot flags:map fd:fd off:hex"),
	CALL_THAT(RETURNS_ADDRESS, "mmap2", "addr len:size prot:prot flags:map fd:fd pgoff:hex"),
	CALL_THAT(RETURNS_ADDRESS, "mremap", "addr old_len:size new_len:size flags:remap new_addr"),
	CALL_THAT(RETURNS_ADDRESS, "shmat", "shmid:int shmaddr shmflg:hex"),
	CALL("munmap mlock munlock", "addr len:size"),
	CALL("mprotect", "start len:size prot:prot"),
	CALL("madvise", "start len_in:size behavior:advice"),
	CALL("msync", "start len:size flags:msync"),
	CALL("mincore", "start len:size vec"),
	CALL("membarrier", "cmd:int flags:hex"),

	/* Processes, signals and time. */
	CALL_THAT(EXECUTES, "execve", "filename:path argv:texts envp"),
	CALL_THAT(EXECUTES, "execveat", "fd:dir filename:path argv:texts envp flags:at"),
	CALL_THAT(CLONES, "clone", "clone_flags:clone newsp parent_tidptr"),
	CALL_THAT(CLONES, "clone3", "uargs:*clone size:size"),
	CALL_THAT(UNSHARES, "unshare", "unshare_flags:clone"),
	CALL("setns", "fd:fd flags:clone"),
	CALL_THAT(FORKS, "fork vfork", ""),
	CALL("pause sync sched_yield setsid restart_syscall sigreturn rt_sigreturn", ""),
	CALL("getpid getppid gettid getpgrp getuid geteuid getgid getegid", ""),
	CALL("getuid32 geteuid32 getgid32 getegid32", ""),
	CALL("exit exit_group", "error_code:int"),
	CALL("wait4", "upid:int stat_addr options:wait ru"),
	CALL("waitpid", "pid:int stat_addr options:wait"),
	CALL("waitid", "which:int upid:int infop options:wait ru"),
	CALL("kill tkill", "pid:int sig:signal"),
	CALL("tgkill", "tgid:int pid:int sig:signal"),
	CALL("pidfd_open", "pid:int flags:hex"),
	CALL("pidfd_send_signal", "pidfd:fd sig:signal info flags:hex"),
	CALL("rt_sigaction", "sig:signal act oact sigsetsize:size"),
	CALL("rt_sigprocmask", "how:how nset oset sigsetsize:size"),
	CALL("rt_sigsuspend", "unewset sigsetsize:size"),
	CALL("rt_sigtimedwait", "uthese uinfo uts:time sigsetsize:size"),
	CALL("sigaltstack", "uss uoss"),
	CALL("futex futex_time64", "uaddr op:futex val:int utime"),
	CALL("set_tid_address", "tidptr"),
	CALL("set_robust_list", "head len:size"),
	CALL("set_tls set_thread_area", "pointer"),
	CALL("rseq", "rseq rseq_len:int flags:hex sig:hex"),
	CALL("prctl", "option:prctl arg2:hex arg3:hex arg4:hex arg5:hex"),
	CALL("arch_prctl", "option:hex arg2:hex"),
	CALL("prlimit64", "pid:int resource:resource new_rlim old_rlim"),
	CALL("getrlimit ugetrlimit setrlimit", "resource:resource rlim"),
	CALL("getrusage", "who:int ru"),
	CALL("getpriority", "which:int who:int"),
	CALL("setpriority", "which:int who:int niceval:int"),
	CALL("sched_getaffinity sched_setaffinity", "pid:int len:int user_mask_ptr"),
	CALL("getpgid getsid", "pid:int"),
	CALL("setpgid", "pid:int pgid:int"),
	CALL("setuid setgid setuid32 setgid32", "id:int"),
	CALL("setresuid setresgid setresuid32 setresgid32", "real:int effective:int saved:int"),
	CALL("uname sysinfo times", "buf"),
	CALL("getrandom", "ubuf len:size flags:random"),
	CALL("nanosleep", "rqtp:time rmtp"),
	CALL("clock_nanosleep", "which_clock:clock flags:timer rqtp:time rmtp"),
	CALL("clock_nanosleep_time64", "which_clock:clock flags:timer rqtp:time64 rmtp"),
	CALL("clock_gettime clock_gettime64 clock_getres", "which_clock:clock tp"),
	CALL("gettimeofday", "tv tz"),
	CALL("alarm", "seconds:int"),
	CALL("setitimer", "which:int value ovalue"),
	CALL("perf_event_open", "attr_uptr pid:int cpu:int group_fd:fd flags:hex"),
	CALL("bpf", "cmd:int uattr size:int"),

	/* Sockets. */
	MAKER("socket", "family:family type:socktype protocol:int", "socket"),
	MAKER("socketpair", "family:family type:socktype protocol:int usockvec:fds", "socket"),
	CALL("socketcall", "call:int args"),
	CALL("connect", "fd:fd uservaddr:sockaddr addrlen:int"),
	CALL("bind", "fd:fd umyaddr:sockaddr addrlen:int"),
	CALL("listen", "fd:fd backlog:int"),
	MAKER("accept", "fd:fd upeer_sockaddr upeer_addrlen", "socket"),
	MAKER("accept4", "fd:fd upeer_sockaddr upeer_addrlen flags:fdflags", "socket"),
	CALL("getsockname getpeername", "fd:fd usockaddr usockaddr_len"),
	CALL("send recv", "fd:fd buff len:size flags:msg"),
	CALL("sendto", "fd:fd buff len:size flags:msg addr:sockaddr addr_len:int"),
	CALL("recvfrom", "fd:fd ubuf size:size flags:msg addr addr_len"),
	CALL("sendmsg recvmsg", "fd:fd msg flags:msg"),
	CALL("sendmmsg recvmmsg", "fd:fd mmsg vlen:int flags:msg"),
	CALL("setsockopt", "fd:fd level:level optname:int optval optlen:int"),
	CALL("getsockopt", "fd:fd level:level optname:int optval optlen"),
	CALL("shutdown", "fd:fd how:shut"),
};

static const struct known_syscall old_x86_calls[] = {
	CALL_THAT(RETURNS_ADDRESS, "mmap", "arguments"),
	CALL("select", "arguments"),
};
// clang-format on

static const struct known_syscall *find(const struct known_syscall *table, size_t count,
					const char *name)
{
	size_t length = strlen(name);

	for (const struct known_syscall *call = table; length && call < table + count; call++)
		for (const char *at = call->names; (at = strstr(at, name)); at++)
			if ((at == call->names || at[-1] == ' ') &&
			    (!at[length] || at[length] == ' '))
				return call;
	return NULL;
}

const struct known_syscall *known_syscall_named(const char *name, const struct abi *abi)
{
	const struct known_syscall *own =
		abi->audit_arch == AUDIT_ARCH_I386
			? find(old_x86_calls, COUNT_OF(old_x86_calls), name)
			: NULL;

	return own ? own : find(calls, COUNT_OF(calls), name);
}
