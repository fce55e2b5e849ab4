#include "analysis/doctor/runtime_advice.h"

#include "base/text.h"
#include "binary/image/image.h"

static const struct runtime {
	const char *names[2]; /* how those of its binaries start */
	const char *advice[ADVICE_TOPIC_COUNT];
} runtimes[] = {
	{ { "libjvm.so" },
	  { "Run Java with -XX:+PreserveFramePointer.",
	    "Run Java with -XX:+UnlockDiagnosticVMOptions -XX:+DumpPerfMapAtExit, or use `jcmd PID "
	    "Compiler.perfmap`." } },
	{ { "libcoreclr.so" },
	  { ".NET has no setting that helps.", "Run .NET with DOTNET_PerfMapEnabled=1." } },
	{ { "node", "libnode.so" },
	  { "Run `node --perf-prof --perf-prof-unwinding-info`.",
	    "Run `node --perf-basic-prof`." } },
	{ { "python3", "libpython3" },
	  { "Run Python 3.13 or later with `-X perf_jit`.", "Run Python with `-X perf`." } },
	{ { "beam.smp" },
	  { "An Erlang process has a stack of its own, with no root that plumb can prove.",
	    "Run `erl +JPperf true`." } },
	{ { "luajit", "libluajit" },
	  { "LuaJIT's compiled code has no frames of its own; `luajit -joff` has none of it.",
	    "Build LuaJIT with -DLUAJIT_USE_PERFTOOLS." } },
};

static bool is_of(const struct runtime *runtime, const struct binary *binary)
{
	for (size_t i = 0; i < COUNT_OF(runtime->names); i++)
		if (runtime->names[i] && text_starts_with(binary->short_name, runtime->names[i]))
			return true;
	return false;
}

static bool is_in(const struct runtime *runtime, const struct catalog *catalog)
{
	array_for_each (binary, &catalog->binaries)
		if (is_of(runtime, *binary))
			return true;
	return false;
}

const char *runtime_advice_for_generated_code(const struct catalog *catalog,
					      enum advice_topic topic, struct arena *arena)
{
	static const char *const for_any[ADVICE_TOPIC_COUNT] = {
		"Have the runtime keep frame pointers, or write a jitdump with unwinding records.",
		"Have the runtime write a perf map or a jitdump.",
	};
	const char *advice = NULL;

	for (const struct runtime *runtime = runtimes; runtime < runtimes + COUNT_OF(runtimes);
	     runtime++)
		if (is_in(runtime, catalog))
			advice = advice ? arena_format(arena, "%s %s", advice,
						       runtime->advice[topic])
					: runtime->advice[topic];
	return advice ? advice : for_any[topic];
}

const char *runtime_advice_for_binary(struct binary *binary)
{
	if (image_go_table(binary))
		return "Go needs no build flag. Its stacks are followed across the runtime's own only "
		       "by `plumb record -g` as root, on x86-64 and arm64.";
	for (size_t i = 0; i < COUNT_OF(runtimes); i++)
		if (is_of(&runtimes[i], binary))
			return "They end in the runtime's own assembly, which no flag changes.";
	return NULL;
}
