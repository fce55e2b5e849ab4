#include "perfdata/runtime_status.h"

static const char *const known_versions[LANGUAGE_COUNT] = {
	[LANGUAGE_PYTHON] = "It reads CPython 3.9 to 3.15, on x86-64 and arm64.",
	[LANGUAGE_JAVA] =
		"It reads HotSpot 17, 21 and 25, on x86-64 and arm64. For others, run Java "
		"with -XX:+PreserveFramePointer, and use `jcmd PID Compiler.perfmap`.",
	[LANGUAGE_JAVASCRIPT] = "It reads Node 20, 22 and 24, on x86-64 and arm64. For others, run "
				"`node --perf-basic-prof`.",
};

static const struct runtime_trouble troubles[RUNTIME_STATUS_COUNT] = {
	[RUNTIME_UNKNOWN_BUILD] = { "runtime-unknown", "plumb does not know that version or build",
				    NULL },
	[RUNTIME_NEEDS_BPF] = { "runtime-needs-bpf", "only BPF can read them at the sample",
				"Record with `plumb record -g` as root." },
	[RUNTIME_NEEDS_COPIES] = { "runtime-needs-copies",
				   "its stacks were not unwound while it ran",
				   "Record with plain `plumb record -g`." },
	[RUNTIME_FORBIDDEN] = { "runtime-forbidden",
				"the recorder was not allowed to read its memory",
				"Record as root, or have plumb start the program." },
};

struct runtime_trouble runtime_trouble_of(const struct recorded_runtime *runtime,
					  struct arena *arena)
{
	struct runtime_trouble trouble = troubles[runtime->status];
	struct language_names names = language_names(runtime->language);

	trouble.fault = arena_format(arena, "%s%s%s has no %s frames, as %s", names.runtime,
				     *runtime->version ? " " : "", runtime->version, names.language,
				     trouble.fault);
	if (!trouble.remedy)
		trouble.remedy = known_versions[runtime->language];
	return trouble;
}
