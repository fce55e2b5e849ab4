/* The host's headers give the values that are the same on every architecture. */
#include "syscalls/constants.h"

#include "base/text.h"

#include <fcntl.h>
#include <linux/close_range.h>
#include <linux/futex.h>
#include <netinet/in.h>
#include <sched.h>
#include <signal.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/random.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define ALL UINT32_MAX
#define NOT_POWERPC (FAMILY_GENERIC | FAMILY_ARM)

// clang-format off
#define FLAG(prefix, name) { (uint32_t)prefix##name, (uint32_t)prefix##name, #name, 0 }
#define FIELD(mask, prefix, name) { (uint32_t)prefix##name, (uint32_t)(mask), #name, 0 }
#define ONE(prefix, name) { (uint32_t)prefix##name, ALL, #name, 0 }
#define FLAG_ON(families, value, name) { value, value, name, families }

static const struct constant open_flags[] = {
	FIELD(O_ACCMODE, O_, RDONLY), FIELD(O_ACCMODE, O_, WRONLY), FIELD(O_ACCMODE, O_, RDWR),
	FLAG(O_, CREAT), FLAG(O_, EXCL), FLAG(O_, NOCTTY), FLAG(O_, TRUNC), FLAG(O_, APPEND),
	FLAG(O_, NONBLOCK), FLAG(O_, SYNC), FLAG(O_, DSYNC), FLAG(O_, ASYNC),
	FLAG_ON(FAMILY_GENERIC, 020200000, "TMPFILE"), FLAG_ON(FAMILY_GENERIC, 0200000, "DIRECTORY"),
	FLAG_ON(FAMILY_GENERIC, 0400000, "NOFOLLOW"), FLAG_ON(FAMILY_GENERIC, 040000, "DIRECT"),
	FLAG_ON(FAMILY_GENERIC, 0100000, "LARGEFILE"),
	FLAG_ON(FAMILY_ARM | FAMILY_POWERPC, 020040000, "TMPFILE"),
	FLAG_ON(FAMILY_ARM | FAMILY_POWERPC, 040000, "DIRECTORY"),
	FLAG_ON(FAMILY_ARM | FAMILY_POWERPC, 0100000, "NOFOLLOW"),
	FLAG_ON(FAMILY_ARM, 0200000, "DIRECT"), FLAG_ON(FAMILY_ARM, 0400000, "LARGEFILE"),
	FLAG_ON(FAMILY_POWERPC, 0400000, "DIRECT"), FLAG_ON(FAMILY_POWERPC, 0200000, "LARGEFILE"),
	FLAG(O_, NOATIME), FLAG(O_, PATH), FLAG(O_, CLOEXEC),
};
static const struct constant fd_flags[] = { FLAG(O_, NONBLOCK), FLAG(O_, CLOEXEC) };
static const struct constant eventfd_flags[] = {
	FLAG(EFD_, SEMAPHORE), FLAG(EFD_, NONBLOCK), FLAG(EFD_, CLOEXEC),
};
static const struct constant memfd_flags[] = {
	FLAG(MFD_, CLOEXEC), FLAG(MFD_, ALLOW_SEALING), FLAG(MFD_, HUGETLB),
};
static const struct constant range_flags[] = {
	FLAG(CLOSE_RANGE_, UNSHARE), FLAG(CLOSE_RANGE_, CLOEXEC),
};
static const struct constant access_modes[] = {
	{ F_OK, ALL, "F", 0 }, FLAG_ON(0, R_OK, "R"), FLAG_ON(0, W_OK, "W"), FLAG_ON(0, X_OK, "X"),
};
static const struct constant at_flags[] = {
	FLAG(AT_, SYMLINK_NOFOLLOW), FLAG(AT_, REMOVEDIR), FLAG(AT_, SYMLINK_FOLLOW),
	FLAG(AT_, NO_AUTOMOUNT), FLAG(AT_, EMPTY_PATH), FLAG(AT_, STATX_FORCE_SYNC),
	FLAG(AT_, STATX_DONT_SYNC),
};
static const struct constant access_flags[] = {
	FLAG(AT_, SYMLINK_NOFOLLOW), FLAG(AT_, EACCESS), FLAG(AT_, EMPTY_PATH),
};
static const struct constant rename_flags[] = {
	FLAG_ON(0, 1, "NOREPLACE"), FLAG_ON(0, 2, "EXCHANGE"), FLAG_ON(0, 4, "WHITEOUT"),
};
static const struct constant whences[] = {
	ONE(SEEK_, SET), ONE(SEEK_, CUR), ONE(SEEK_, END), ONE(SEEK_, DATA), ONE(SEEK_, HOLE),
};
static const struct constant fcntl_commands[] = {
	ONE(F_, DUPFD), ONE(F_, GETFD), ONE(F_, SETFD), ONE(F_, GETFL), ONE(F_, SETFL),
	{ 5, ALL, "GETLK", 0 }, { 6, ALL, "SETLK", 0 }, { 7, ALL, "SETLKW", 0 },
	{ 12, ALL, "GETLK64", 0 }, { 13, ALL, "SETLK64", 0 }, { 14, ALL, "SETLKW64", 0 },
	ONE(F_, SETOWN), ONE(F_, GETOWN), ONE(F_, SETSIG), ONE(F_, GETSIG), ONE(F_, OFD_GETLK),
	ONE(F_, OFD_SETLK), ONE(F_, OFD_SETLKW), ONE(F_, SETLEASE), ONE(F_, GETLEASE),
	ONE(F_, NOTIFY), ONE(F_, DUPFD_CLOEXEC), ONE(F_, SETPIPE_SZ), ONE(F_, GETPIPE_SZ),
	ONE(F_, ADD_SEALS), ONE(F_, GET_SEALS),
};
static const struct constant ioctl_commands[] = {
	{ 0x5401, ALL, "TCGETS", NOT_POWERPC }, { 0x5402, ALL, "TCSETS", NOT_POWERPC },
	{ 0x5403, ALL, "TCSETSW", NOT_POWERPC }, { 0x540f, ALL, "TIOCGPGRP", NOT_POWERPC },
	{ 0x5410, ALL, "TIOCSPGRP", NOT_POWERPC }, { 0x5413, ALL, "TIOCGWINSZ", NOT_POWERPC },
	{ 0x541b, ALL, "FIONREAD", NOT_POWERPC }, { 0x5421, ALL, "FIONBIO", NOT_POWERPC },
	{ 0x5450, ALL, "FIONCLEX", NOT_POWERPC }, { 0x5451, ALL, "FIOCLEX", NOT_POWERPC },
};
static const struct constant lock_operations[] = {
	FLAG(LOCK_, SH), FLAG(LOCK_, EX), FLAG(LOCK_, NB), FLAG(LOCK_, UN),
};

static const struct constant protections[] = {
	ONE(PROT_, NONE), FLAG(PROT_, READ), FLAG(PROT_, WRITE), FLAG(PROT_, EXEC),
	FLAG(PROT_, GROWSDOWN), FLAG(PROT_, GROWSUP),
};
static const struct constant map_flags[] = {
	FIELD(MAP_TYPE, MAP_, SHARED), FIELD(MAP_TYPE, MAP_, PRIVATE),
	FIELD(MAP_TYPE, MAP_, SHARED_VALIDATE), FLAG(MAP_, FIXED), FLAG(MAP_, ANONYMOUS),
	FLAG(MAP_, GROWSDOWN), FLAG(MAP_, DENYWRITE), FLAG(MAP_, EXECUTABLE),
	FLAG_ON(NOT_POWERPC, 0x2000, "LOCKED"), FLAG_ON(NOT_POWERPC, 0x4000, "NORESERVE"),
	FLAG_ON(FAMILY_POWERPC, 0x80, "LOCKED"), FLAG_ON(FAMILY_POWERPC, 0x40, "NORESERVE"),
	FLAG(MAP_, POPULATE), FLAG(MAP_, NONBLOCK), FLAG(MAP_, STACK), FLAG(MAP_, HUGETLB),
	FLAG(MAP_, SYNC), FLAG(MAP_, FIXED_NOREPLACE),
};
static const struct constant remap_flags[] = {
	FLAG(MREMAP_, MAYMOVE), FLAG(MREMAP_, FIXED), FLAG(MREMAP_, DONTUNMAP),
};
static const struct constant sync_flags[] = {
	FLAG(MS_, ASYNC), FLAG(MS_, INVALIDATE), FLAG(MS_, SYNC),
};
static const struct constant advice[] = {
	ONE(MADV_, NORMAL), ONE(MADV_, RANDOM), ONE(MADV_, SEQUENTIAL), ONE(MADV_, WILLNEED),
	ONE(MADV_, DONTNEED), ONE(MADV_, FREE), ONE(MADV_, REMOVE), ONE(MADV_, DONTFORK),
	ONE(MADV_, DOFORK), ONE(MADV_, MERGEABLE), ONE(MADV_, UNMERGEABLE), ONE(MADV_, HUGEPAGE),
	ONE(MADV_, NOHUGEPAGE), ONE(MADV_, DONTDUMP), ONE(MADV_, DODUMP), ONE(MADV_, WIPEONFORK),
	ONE(MADV_, COLD), ONE(MADV_, PAGEOUT), ONE(MADV_, POPULATE_READ), ONE(MADV_, POPULATE_WRITE),
};

static const struct constant signals[] = {
	ONE(SIG, HUP), ONE(SIG, INT), ONE(SIG, QUIT), ONE(SIG, ILL), ONE(SIG, TRAP),
	ONE(SIG, ABRT), ONE(SIG, BUS), ONE(SIG, FPE), ONE(SIG, KILL), ONE(SIG, USR1),
	ONE(SIG, SEGV), ONE(SIG, USR2), ONE(SIG, PIPE), ONE(SIG, ALRM), ONE(SIG, TERM),
	ONE(SIG, STKFLT), ONE(SIG, CHLD), ONE(SIG, CONT), ONE(SIG, STOP), ONE(SIG, TSTP),
	ONE(SIG, TTIN), ONE(SIG, TTOU), ONE(SIG, URG), ONE(SIG, XCPU), ONE(SIG, XFSZ),
	ONE(SIG, VTALRM), ONE(SIG, PROF), ONE(SIG, WINCH), ONE(SIG, IO), ONE(SIG, PWR),
	ONE(SIG, SYS),
};
static const struct constant mask_changes[] = {
	ONE(SIG_, BLOCK), ONE(SIG_, UNBLOCK), ONE(SIG_, SETMASK),
};
static const struct constant clone_flags[] = {
	FLAG(CLONE_, VM), FLAG(CLONE_, FS), FLAG(CLONE_, FILES), FLAG(CLONE_, SIGHAND),
	FLAG(CLONE_, PIDFD), FLAG(CLONE_, PTRACE), FLAG(CLONE_, VFORK), FLAG(CLONE_, PARENT),
	FLAG(CLONE_, THREAD), FLAG(CLONE_, NEWNS), FLAG(CLONE_, SYSVSEM), FLAG(CLONE_, SETTLS),
	FLAG(CLONE_, PARENT_SETTID), FLAG(CLONE_, CHILD_CLEARTID), FLAG(CLONE_, UNTRACED),
	FLAG(CLONE_, CHILD_SETTID), FLAG(CLONE_, NEWCGROUP), FLAG(CLONE_, NEWUTS),
	FLAG(CLONE_, NEWIPC), FLAG(CLONE_, NEWUSER), FLAG(CLONE_, NEWPID), FLAG(CLONE_, NEWNET),
	FLAG(CLONE_, IO), { SIGCHLD, CSIGNAL, "SIGCHLD", 0 },
};
static const struct constant wait_options[] = {
	FLAG(W, NOHANG), FLAG(W, UNTRACED), FLAG(W, EXITED), FLAG(W, CONTINUED), FLAG(W, NOWAIT),
	FLAG(__W, NOTHREAD), FLAG(__W, ALL), FLAG(__W, CLONE),
};
static const struct constant futex_operations[] = {
	FIELD(FUTEX_CMD_MASK, FUTEX_, WAIT), FIELD(FUTEX_CMD_MASK, FUTEX_, WAKE),
	FIELD(FUTEX_CMD_MASK, FUTEX_, REQUEUE), FIELD(FUTEX_CMD_MASK, FUTEX_, CMP_REQUEUE),
	FIELD(FUTEX_CMD_MASK, FUTEX_, WAKE_OP), FIELD(FUTEX_CMD_MASK, FUTEX_, LOCK_PI),
	FIELD(FUTEX_CMD_MASK, FUTEX_, UNLOCK_PI), FIELD(FUTEX_CMD_MASK, FUTEX_, TRYLOCK_PI),
	FIELD(FUTEX_CMD_MASK, FUTEX_, WAIT_BITSET), FIELD(FUTEX_CMD_MASK, FUTEX_, WAKE_BITSET),
	FLAG(FUTEX_, PRIVATE_FLAG), FLAG(FUTEX_, CLOCK_REALTIME),
};
static const struct constant resources[] = {
	ONE(RLIMIT_, CPU), ONE(RLIMIT_, FSIZE), ONE(RLIMIT_, DATA), ONE(RLIMIT_, STACK),
	ONE(RLIMIT_, CORE), ONE(RLIMIT_, RSS), ONE(RLIMIT_, NPROC), ONE(RLIMIT_, NOFILE),
	ONE(RLIMIT_, MEMLOCK), ONE(RLIMIT_, AS), ONE(RLIMIT_, LOCKS), ONE(RLIMIT_, SIGPENDING),
	ONE(RLIMIT_, MSGQUEUE), ONE(RLIMIT_, NICE), ONE(RLIMIT_, RTPRIO), ONE(RLIMIT_, RTTIME),
};
static const struct constant prctl_options[] = {
	ONE(PR_, SET_PDEATHSIG), ONE(PR_, GET_DUMPABLE), ONE(PR_, SET_DUMPABLE), ONE(PR_, SET_NAME),
	ONE(PR_, GET_NAME), ONE(PR_, SET_SECCOMP), ONE(PR_, CAPBSET_READ), ONE(PR_, CAPBSET_DROP),
	ONE(PR_, SET_TIMERSLACK), ONE(PR_, SET_CHILD_SUBREAPER), ONE(PR_, SET_NO_NEW_PRIVS),
	ONE(PR_, SET_VMA),
};
static const struct constant clocks[] = {
	ONE(CLOCK_, REALTIME), ONE(CLOCK_, MONOTONIC), ONE(CLOCK_, PROCESS_CPUTIME_ID),
	ONE(CLOCK_, THREAD_CPUTIME_ID), ONE(CLOCK_, MONOTONIC_RAW), ONE(CLOCK_, REALTIME_COARSE),
	ONE(CLOCK_, MONOTONIC_COARSE), ONE(CLOCK_, BOOTTIME),
};
static const struct constant timer_flags[] = { FLAG(TIMER_, ABSTIME) };
static const struct constant random_flags[] = {
	FLAG(GRND_, NONBLOCK), FLAG(GRND_, RANDOM), FLAG(GRND_, INSECURE),
};
static const struct constant epoll_operations[] = {
	ONE(EPOLL_CTL_, ADD), ONE(EPOLL_CTL_, DEL), ONE(EPOLL_CTL_, MOD),
};

static const struct constant families[] = {
	ONE(AF_, UNSPEC), ONE(AF_, UNIX), ONE(AF_, INET), ONE(AF_, INET6), ONE(AF_, NETLINK),
	ONE(AF_, PACKET), ONE(AF_, CAN), ONE(AF_, BLUETOOTH), ONE(AF_, ALG), ONE(AF_, VSOCK),
	ONE(AF_, XDP),
};
static const struct constant socket_types[] = {
	FIELD(0xf, SOCK_, STREAM), FIELD(0xf, SOCK_, DGRAM), FIELD(0xf, SOCK_, RAW),
	FIELD(0xf, SOCK_, SEQPACKET), FLAG(SOCK_, NONBLOCK), FLAG(SOCK_, CLOEXEC),
};
static const struct constant socket_levels[] = {
	ONE(SOL_, SOCKET), ONE(IPPROTO_, IP), ONE(IPPROTO_, TCP), ONE(IPPROTO_, UDP),
	ONE(IPPROTO_, IPV6),
};
static const struct constant message_flags[] = {
	FLAG(MSG_, OOB), FLAG(MSG_, PEEK), FLAG(MSG_, DONTROUTE), FLAG(MSG_, TRUNC),
	FLAG(MSG_, DONTWAIT), FLAG(MSG_, EOR), FLAG(MSG_, WAITALL), FLAG(MSG_, CONFIRM),
	FLAG(MSG_, ERRQUEUE), FLAG(MSG_, NOSIGNAL), FLAG(MSG_, MORE), FLAG(MSG_, WAITFORONE),
	FLAG(MSG_, ZEROCOPY), FLAG(MSG_, FASTOPEN), FLAG(MSG_, CMSG_CLOEXEC),
};
static const struct constant shutdowns[] = { ONE(SHUT_, RD), ONE(SHUT_, WR), ONE(SHUT_, RDWR) };

#define SET(name, items, close_on_exec) { name, items, COUNT_OF(items), close_on_exec }

static const struct constants sets[] = {
	SET("open", open_flags, O_CLOEXEC), SET("fdflags", fd_flags, O_CLOEXEC),
	SET("eventfd", eventfd_flags, EFD_CLOEXEC), SET("memfd", memfd_flags, MFD_CLOEXEC),
	SET("socktype", socket_types, SOCK_CLOEXEC), SET("range", range_flags, 0),
	SET("access", access_modes, 0), SET("at", at_flags, 0), SET("accessat", access_flags, 0),
	SET("rename", rename_flags, 0), SET("whence", whences, 0), SET("fcntl", fcntl_commands, 0),
	SET("ioctl", ioctl_commands, 0), SET("flock", lock_operations, 0),
	SET("prot", protections, 0), SET("map", map_flags, 0), SET("remap", remap_flags, 0),
	SET("msync", sync_flags, 0), SET("advice", advice, 0), SET("signal", signals, 0),
	SET("how", mask_changes, 0), SET("clone", clone_flags, 0), SET("wait", wait_options, 0),
	SET("futex", futex_operations, 0), SET("resource", resources, 0),
	SET("prctl", prctl_options, 0), SET("clock", clocks, 0), SET("timer", timer_flags, 0),
	SET("random", random_flags, 0), SET("epoll", epoll_operations, 0),
	SET("family", families, 0), SET("level", socket_levels, 0), SET("msg", message_flags, 0),
	SET("shut", shutdowns, 0),
};
// clang-format on

const struct constants *constants_named(const char *name)
{
	for (size_t i = 0; i < COUNT_OF(sets); i++)
		if (text_equals(sets[i].name, name))
			return &sets[i];
	return NULL;
}

void constants_add_text(struct buffer *out, const struct constants *set, const struct abi *abi,
			uint32_t value)
{
	uint32_t explained = 0;

	for (const struct constant *item = set->items; item < set->items + set->count; item++) {
		if ((value & item->mask) != item->value || (item->mask & explained) ||
		    (item->families && !(item->families & abi->family)))
			continue;
		buffer_add_text(out, explained ? "|" : "");
		buffer_add_text(out, item->name);
		explained |= item->mask;
	}
	if (!explained && value < 256)
		buffer_add_decimal(out, value, 0);
	else if (value & ~explained)
		buffer_format(out, "%s%#x", explained ? "|" : "", value & ~explained);
}
