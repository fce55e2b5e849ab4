#include "commands/common/commands.h"

#include "base/spelling.h"
#include "base/text.h"

const struct command commands[] = {
	{ "record", command_record, "run a program and sample it", "commands.md",
	  "plumb record -g -- make -j8\n"
	  "plumb record -g -p 1234 sleep 10\n"
	  "plumb record -a --off-cpu sleep 5" },
	{ "stat", command_stat, "count events, also for each thread", "stat.md",
	  "plumb stat -r 5 -- ./program\n"
	  "plumb stat --per-thread -- ./server" },
	{ "trace", command_trace, "show system calls as they are made", "trace.md",
	  "plumb trace -e file -- ./program\n"
	  "plumb trace --duration 10 --call-graph dwarf -p 1234\n"
	  "plumb trace record -- ./program; plumb trace -i perf.data -s" },
	{ "report", command_report, "show where the time went", "commands.md",
	  "plumb report\n"
	  "plumb report --stdio --no-children --sort dso,sym\n"
	  "plumb report --sort srcline -g none" },
	{ "top", command_top, "show where the time goes, live", "views.md",
	  "plumb top -g\n"
	  "plumb top --stdio -p 1234" },
	{ "annotate", command_annotate, "show the time of each instruction and source line",
	  "views.md",
	  "plumb annotate\n"
	  "plumb annotate --stdio parse_line" },
	{ "flamegraph", command_flamegraph, "draw a recording, as a page or a picture", "views.md",
	  "plumb flamegraph -o flame.html\n"
	  "plumb flamegraph --diff perf.data.old -o change.svg" },
	{ "diff", command_diff, "compare recordings", "views.md",
	  "plumb diff before.data after.data" },
	{ "export", command_export, "write folded stacks, or the formats of other viewers",
	  "views.md",
	  "plumb export --format folded\n"
	  "plumb export --format pprof -o profile.pb.gz" },
	{ "script", command_script, "print each sample", "commands.md",
	  "plumb script -F comm,time,ip,sym,srcline\n"
	  "plumb script -s ./plugin.so" },
	{ "agent", command_agent, "profile a machine without end, for a store of profiles",
	  "agent.md",
	  "plumb agent -o profiles\n"
	  "plumb agent --otlp http://localhost:4318" },
	{ "sched", command_sched, "record and show what the scheduler does", "waiting.md",
	  "plumb sched record -- sleep 5; plumb sched latency\n"
	  "plumb sched timehist -w" },
	{ "lock", command_lock, "show the waits for the kernel's locks and for futexes",
	  "waiting.md",
	  "plumb lock record -- ./server; plumb lock contention\n"
	  "plumb lock contention -a -b -- sleep 5" },
	{ "mem", command_mem, "sample accesses to memory, and show the data", "data.md",
	  "plumb mem record -- ./program; plumb mem report\n"
	  "plumb mem report --sort typeoff,mem" },
	{ "c2c", command_c2c, "find the cache lines that cores contend for", "data.md",
	  "plumb c2c record -g -- ./server; plumb c2c report" },
	{ "probe", command_probe, "add tracepoints to the kernel or to a binary", "probes.md",
	  "plumb probe -x ./server 'handle request->path:string'\n"
	  "plumb probe -V tcp_sendmsg" },
	{ "latency", command_latency, "show the time between the entries and exits of calls",
	  "probes.md",
	  "plumb record -g -e uprobe:./server:handle -e uretprobe:./server:handle -- ./server\n"
	  "plumb latency" },
	{ "doctor", command_doctor,
	  "say what is wrong with a recording, or what this machine allows", "doctor.md",
	  "plumb doctor\n"
	  "plumb doctor -i perf.data" },
	{ "inject", command_inject, "rewrite a recording: pair system calls, unwind, add build ids",
	  "waiting.md",
	  "plumb inject --convert-callchain -i raw.data -o small.data\n"
	  "plumb inject --trace -i perf.data -o calls.data" },
	{ "archive", command_archive, "bundle the files that a recording needs on another machine",
	  "other-machines.md", "plumb archive perf.data" },
	{ "list", command_list, "show the events that this machine has", "events.md",
	  "plumb list sw\n"
	  "plumb list 'sched:*'" },
	{ "evlist", command_evlist, "list the events in a recording", "other-machines.md",
	  "plumb evlist -v" },
	{ "buildid-list", command_buildid_list, "list the binaries in a recording",
	  "other-machines.md", "plumb buildid-list -i perf.data" },
	{ "buildid-cache", command_buildid_cache, "list or change the cache of recorded binaries",
	  "other-machines.md",
	  "plumb buildid-cache --add ./program\n"
	  "plumb buildid-cache --list" },
	{ "data", command_data, "convert a recording to JSON", "as-perf.md",
	  "plumb data convert --to-json perf.json" },
	{ "kallsyms", command_kallsyms, "find a symbol in the running kernel", "as-perf.md",
	  "plumb kallsyms schedule" },
	{ "config", command_config, "print or change the settings in ~/.perfconfig", "as-perf.md",
	  "plumb config --list\n"
	  "plumb config report.children=false" },
	{ "check", command_check, "say whether this build has a feature", "as-perf.md",
	  "plumb check feature zstd" },
	{ "version", command_version, "print the version", "as-perf.md",
	  "plumb version --build-options" },
	{ 0 },
};

/* perf's commands that plumb lacks, and the nearest way to the same end. */
static const struct {
	const char *name, *instead;
} lacking[] = {
	{ "bench", "It is a set of benchmarks. plumb stat -r times any of your own." },
	{ "daemon", "Run plumb record as a service, and turn it on and off with --control." },
	{ "ftrace", "Use trace-cmd. plumb record -a -g shows where the kernel's time goes." },
	{ "iostat", "plumb stat -e counts the uncore events that it is made of." },
	{ "kmem", "For the kernel's allocations: plumb record -g -e kmem:kmalloc" },
	{ "kvm", "Run plumb inside the guest. On the host: plumb stat -e 'kvm:*'" },
	{ "kwork", "For the kernel's work: plumb record -a -e 'irq:*,workqueue:*'" },
	{ "test", "plumb doctor says what this machine allows." },
	{ "timechart", "After plumb record --off-cpu, plumb flamegraph has a timeline." },
};

const struct command *command_named(const char *name, struct error *error)
{
	struct spelling spelling = { .typed = name };

	for (const struct command *command = commands; command->name; command++) {
		if (text_equals(command->name, name))
			return command;
		spelling_offer(&spelling, command->name);
	}
	for (size_t i = 0; i < COUNT_OF(lacking); i++)
		if (text_equals(lacking[i].name, name)) {
			error_set(error, "the command '%s' is not in plumb, only in perf\n  %s",
				  name, lacking[i].instead);
			return NULL;
		}
	if (*spelling.nearest)
		error_set(error, "the command '%s' is unknown\n  Did you mean %s?", name,
			  spelling.nearest);
	else
		error_set(error, "the command '%s' is unknown\n  See: plumb --help", name);
	return NULL;
}
