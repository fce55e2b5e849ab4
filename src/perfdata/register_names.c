#include "perfdata/register_names.h"

#include "base/text.h"

#define EIGHT(prefix, a, b, c, d, e, f, g, h)                                                      \
	prefix #a, prefix #b, prefix #c, prefix #d, prefix #e, prefix #f, prefix #g, prefix #h
#define FIRST_24(prefix)                                                                           \
	EIGHT(prefix, 0, 1, 2, 3, 4, 5, 6, 7), EIGHT(prefix, 8, 9, 10, 11, 12, 13, 14, 15),        \
		EIGHT(prefix, 16, 17, 18, 19, 20, 21, 22, 23)

// clang-format off
static const char *const x86[] = {
	"AX", "BX", "CX", "DX", "SI", "DI", "BP", "SP", "IP", "FLAGS", "CS", "SS", "DS", "ES", "FS", "GS",
	EIGHT("R", 8, 9, 10, 11, 12, 13, 14, 15),
};
static const char *const arm[] = {
	EIGHT("r", 0, 1, 2, 3, 4, 5, 6, 7), "r8", "r9", "r10", "fp", "ip", "sp", "lr", "pc",
};
static const char *const arm64[] = {
	FIRST_24("x"), "x24", "x25", "x26", "x27", "x28", "x29", "lr", "sp", "pc", [46] = "vg",
};
static const char *const powerpc[] = {
	FIRST_24("r"), EIGHT("r", 24, 25, 26, 27, 28, 29, 30, 31), "nip", "msr", "orig_r3", "ctr",
	"link", "xer", "ccr", "softe", "trap", "dar", "dsisr", "sier", "mmcra",
};
static const char *const riscv[] = {
	"pc", "ra", "sp", "gp", "tp", "t0", "t1", "t2", "s0", "s1", EIGHT("a", 0, 1, 2, 3, 4, 5, 6, 7),
	EIGHT("s", 2, 3, 4, 5, 6, 7, 8, 9), "s10", "s11", "t3", "t4", "t5", "t6",
};
// clang-format on

static const struct register_set {
	const char *prefix; /* of the architecture's name */
	const char *const *names;
	size_t count;
	uint64_t usual;
} sets[] = {
	{ "x86_64", x86, COUNT_OF(x86), 0xff0fff },
	{ "i", x86, COUNT_OF(x86), 0xffff },
	{ "aarch64", arm64, COUNT_OF(arm64), 0x1ffffffff },
	{ "arm64", arm64, COUNT_OF(arm64), 0x1ffffffff },
	{ "arm", arm, COUNT_OF(arm), 0xffff },
	{ "ppc", powerpc, COUNT_OF(powerpc), 0x7ffffffffff },
	{ "riscv", riscv, COUNT_OF(riscv), 0xffffffff },
	{ .prefix = "" },
};

static const struct register_set *set_of(const char *arch)
{
	const struct register_set *set = sets;

	while (!text_starts_with(arch, set->prefix))
		set++;
	return set;
}

const char *register_name(const char *arch, unsigned number)
{
	const struct register_set *set = set_of(arch);

	return number < set->count && set->names[number] ? set->names[number] : "unknown";
}

uint64_t registers_of(const char *arch)
{
	return set_of(arch)->usual;
}
