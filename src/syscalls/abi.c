#include "syscalls/abi.h"

#include "base/text.h"

#include <errno.h>
#include <linux/audit.h>
#ifdef HAVE_SECCOMP
#include <seccomp.h>
#endif

static const struct abi x86_64 = { AUDIT_ARCH_X86_64, 8, FAMILY_GENERIC, false, false };
static const struct abi x86_32 = { AUDIT_ARCH_I386, 4, FAMILY_GENERIC, false, false };
static const struct abi arm64 = { AUDIT_ARCH_AARCH64, 8, FAMILY_ARM, false, false };
static const struct abi arm = { AUDIT_ARCH_ARM, 4, FAMILY_ARM, true, false };
static const struct abi powerpc64le = { AUDIT_ARCH_PPC64LE, 8, FAMILY_POWERPC, false, false };
static const struct abi powerpc64 = { AUDIT_ARCH_PPC64, 8, FAMILY_POWERPC, false, true };
static const struct abi powerpc32 = { AUDIT_ARCH_PPC, 4, FAMILY_POWERPC, true, true };
static const struct abi riscv64 = { AUDIT_ARCH_RISCV64, 8, FAMILY_GENERIC, false, false };

/* The first that the machine's name starts with. */
static const struct {
	const char *name;
	const struct abi *abis[ABI_WIDTH_COUNT];
} machines[] = {
	{ "x86_64", { &x86_64, &x86_32 } },
	{ "i386", { &x86_32 } },
	{ "i486", { &x86_32 } },
	{ "i586", { &x86_32 } },
	{ "i686", { &x86_32 } },
	{ "aarch64", { &arm64, &arm } },
	{ "arm64", { &arm64, &arm } },
	{ "arm", { &arm } },
	{ "ppc64le", { &powerpc64le } },
	{ "ppc64", { &powerpc64, &powerpc32 } },
	{ "ppc", { &powerpc32 } },
	{ "riscv64", { &riscv64 } },
};

const struct abi *abi_of_machine(const char *machine, enum abi_width width)
{
	for (size_t i = 0; i < COUNT_OF(machines); i++)
		if (text_starts_with(machine, machines[i].name))
			return machines[i].abis[width];
	return NULL;
}

#ifdef HAVE_SECCOMP
char *abi_name_call(const struct abi *abi, int number)
{
	/* It gives negative numbers a meaning of its own. */
	return abi->audit_arch && number >= 0
		       ? seccomp_syscall_resolve_num_arch(abi->audit_arch, number)
		       : NULL;
}

const char *abi_names_absence(void)
{
	return NULL;
}
#else
char *abi_name_call(const struct abi *abi, int number)
{
	(void)abi;
	(void)number;
	return NULL;
}

const char *abi_names_absence(void)
{
	return "this plumb was built without the names of system calls; libseccomp-dev enables them";
}
#endif

struct error_words abi_describe_error(const struct abi *abi, int number)
{
	/* Only a tracer sees these. The kernel then restarts the call, or makes them EINTR. */
	static const struct error_words interruptions[] = {
		{ "ERESTARTSYS", "Interrupted; restarted unless a handler forbids it" },
		{ "ERESTARTNOINTR", "Interrupted; restarted" },
		{ "ERESTARTNOHAND", "Interrupted; restarted unless a handler runs" },
		{ NULL, NULL },
		{ "ERESTART_RESTARTBLOCK", "Interrupted; resumed unless a handler runs" },
	};
	enum { FIRST_INTERRUPTION = 512, ONLY_ON_POWERPC = 58 };

	if ((unsigned)number - FIRST_INTERRUPTION < COUNT_OF(interruptions))
		return interruptions[number - FIRST_INTERRUPTION];
	if (number == ONLY_ON_POWERPC && abi->family == FAMILY_POWERPC)
		return (struct error_words){ "EDEADLOCK", strerrordesc_np(EDEADLK) };
	return (struct error_words){ strerrorname_np(number), strerrordesc_np(number) };
}
