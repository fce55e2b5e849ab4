#include "analysis/doctor/runtime_advice.h"

#include "base/text.h"
#include "binary/image/image.h"

#define PLUMB_READS(what) "`plumb record -g` reads the frames of " what " by itself. Otherwise, "

static const struct runtime {
	const char *names[2]; /* how those of its binaries start */
	const char *advice[ADVICE_TOPIC_COUNT];
	const char *unread; /* its name, if plumb reads none of its frames */
} runtimes[] = {
	{ { "libjvm.so" },
	  { PLUMB_READS("Java 17, 21 and 25") "run Java with -XX:+PreserveFramePointer.",
	    PLUMB_READS(
		    "Java 17, 21 and 25") "run Java with -XX:+UnlockDiagnosticVMOptions "
					  "-XX:+DumpPerfMapAtExit, or use `jcmd PID Compiler.perfmap`." },
	  NULL },
	{ { "libcoreclr.so" },
	  { ".NET has no setting that helps.", "Run .NET with DOTNET_PerfMapEnabled=1." },
	  ".NET" },
	{ { "node", "libnode.so" },
	  { PLUMB_READS("Node 20, 22 and 24") "run `node --perf-prof --perf-prof-unwinding-info`.",
	    PLUMB_READS("Node 20, 22 and 24") "run `node --perf-basic-prof`." },
	  NULL },
	{ { "python3", "libpython3" },
	  { "Run Python 3.13 or later with `-X perf_jit`.", "Run Python with `-X perf`." },
	  NULL },
	{ { "beam.smp" },
	  { "An Erlang process has a stack of its own, with no root that plumb can prove.",
	    "Run `erl +JPperf true`." },
	  "Erlang" },
	{ { "luajit", "libluajit" },
	  { "LuaJIT's compiled code has no frames of its own; `luajit -joff` has none of it.",
	    "Build LuaJIT with -DLUAJIT_USE_PERFTOOLS." },
	  "LuaJIT" },
	{ { "ruby", "libruby" },
	  { "Run Ruby 3.3 or later with --yjit-perf, which keeps frame pointers.",
	    "Run Ruby 3.3 or later with --yjit-perf." },
	  "Ruby" },
	{ { "php", "libphp" },
	  { "Without opcache.jit, PHP generates no code.",
	    "Run PHP with opcache.jit on, and opcache.jit_debug=0x10." },
	  "PHP" },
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

void runtime_advice_add_unread(const struct catalog *catalog, const uint64_t *samples,
			       struct findings *findings)
{
	for (const struct runtime *runtime = runtimes; runtime < runtimes + COUNT_OF(runtimes);
	     runtime++) {
		bool is_sampled = false;

		array_for_each (binary, &catalog->binaries)
			is_sampled |= samples[(*binary)->id] && is_of(runtime, *binary);
		if (!runtime->unread || !is_sampled)
			continue;
		findings_add(
			findings,
			(struct finding){
				"runtime-native-only",
				.fault = arena_format(
					&findings->text,
					"%s has only native frames, as plumb does not read its own",
					runtime->unread),
				.remedy = arena_format(
					&findings->text,
					"A perf map names the functions that it compiles. %s",
					runtime->advice[ADVICE_ON_NAMES]),
				.is_harmless = true });
	}
}
