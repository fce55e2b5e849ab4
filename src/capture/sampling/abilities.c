#include "capture/sampling/abilities.h"

#include "base/file.h"
#include "base/running_kernel.h"
#include "base/text.h"
#include "capture/bpf/stack_copier.h"
#include "capture/events/event_open.h"
#include "capture/host/host.h"
#include "capture/host/tracefs.h"
#include "capture/ptrace/thread_stop.h"
#include "capture/sampling/ring.h"
#include "capture/sampling/sampling.h"

#include <errno.h>
#include <time.h>
#include <unistd.h>

enum {
	KIB = 1024,
	/* `record` warns of smaller rings. */
	AMPLE_RING = 1024 * KIB,
	THIS_PROCESS = 0,
	ANY = -1,
};

struct prober {
	struct abilities abilities;
	struct id_list cpus;
	long paranoid;
};

static struct perf_event_attr modest_clock(void)
{
	return event_modest(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_CLOCK);
}

static struct ability *add(struct prober *prober, const char *id, const char *title)
{
	array_push(&prober->abilities.all, (struct ability){ .id = id, .title = title });
	return array_last(&prober->abilities.all);
}

static void deny(struct ability *ability, const char *obstacle, const char *remedy)
{
	ability->obstacle = obstacle;
	ability->remedy = remedy;
}

/* Explains `cause` unless it is 0. `most_paranoid` is the highest setting that allows the thing,
 * and `lack` what to do if the machine does not have it. */
static void explain(struct prober *prober, struct ability *ability, int cause, long most_paranoid,
		    const char *lack)
{
	struct arena *text = &prober->abilities.text;

	if (cause == EACCES && prober->paranoid > most_paranoid)
		deny(ability,
		     arena_format(text, "kernel.perf_event_paranoid is %ld", prober->paranoid),
		     arena_format(text,
				  "Run as root, or: sudo sysctl kernel.perf_event_paranoid=%ld",
				  most_paranoid));
	else if (cause == EACCES || cause == EPERM)
		deny(ability, "a seccomp filter or security module forbids it",
		     "In a container, start it with --cap-add PERFMON.");
	else if (cause == ENOENT || cause == ENODEV || cause == EOPNOTSUPP || cause == ENOSYS)
		deny(ability, "this machine does not offer it", lack);
	else if (cause)
		deny(ability, arena_format(text, "perf_event_open says: %s", strerror(cause)),
		     lack);
}

static bool probe_own_programs(struct prober *prober)
{
	struct ability *ability = add(prober, "no-sampling", "your own programs");

	explain(prober, ability, event_refusal_of(modest_clock(), THIS_PROCESS, ANY), 2,
		"It needs a kernel built with CONFIG_PERF_EVENTS, and no sandbox that hides that.");
	return !ability->obstacle;
}

static void probe_ptrace(struct prober *prober)
{
	struct ability *ability =
		add(prober, "no-ptrace", "your own programs with ptrace, as record then does");
	struct error why;

	if (!thread_stop_is_allowed(getpid(), &why) ||
	    (geteuid() != 0 && kernel_setting("yama/ptrace_scope", 0) > 1))
		deny(ability, "a seccomp filter or kernel.yama.ptrace_scope forbids it",
		     "Run as root. In a container, start it with --cap-add SYS_PTRACE.");
}

static void probe_reach(struct prober *prober)
{
	static const char lack[] = "It needs another kernel.";
	struct perf_event_attr in_kernel = modest_clock();

	in_kernel.exclude_kernel = 0;
	explain(prober, add(prober, "no-kernel-samples", "time in the kernel"),
		event_refusal_of(in_kernel, THIS_PROCESS, ANY), 1, lack);
	explain(prober, add(prober, "no-system-wide", "all processes at once"),
		event_refusal_of(modest_clock(), ANY, *prober->cpus.items), 0, lack);
}

static void note_kernel_address(void *context, const struct mapped_file *mapping)
{
	*(bool *)context |= mapping->start != 0;
}

static void probe_kernel_names(struct prober *prober)
{
	struct ability *ability = add(prober, "kernel-addresses-hidden", "names in the kernel");
	long restriction = kernel_setting("kptr_restrict", 0);
	bool is_shown = false;

	host_for_each_kernel_mapping(note_kernel_address, &is_shown);
	if (is_shown)
		return;
	if (access("/proc/kallsyms", R_OK) != 0)
		deny(ability, "/proc/kallsyms cannot be read",
		     "It needs a kernel built with CONFIG_KALLSYMS, or --vmlinux when reading.");
	else if (restriction > 1)
		deny(ability, "kernel.kptr_restrict hides its addresses even from root",
		     "Run as root, after: sudo sysctl kernel.kptr_restrict=1");
	else
		deny(ability, "/proc/kallsyms hides its addresses",
		     "Run as root, or: sudo sysctl kernel.kptr_restrict=0 kernel.perf_event_paranoid=1");
}

static void probe_stacks(struct prober *prober)
{
	struct perf_event_attr copying = modest_clock();
	struct error why;

	copying.sample_type |= PERF_SAMPLE_STACK_USER;
	copying.sample_stack_user = LARGEST_KERNEL_COPY;
	explain(prober, add(prober, "no-stack-copies", "stacks without frame pointers, to 64 KiB"),
		event_refusal_of(copying, THIS_PROCESS, ANY), 2,
		"Build with -fno-omit-frame-pointer, and record with --call-graph fp.");

	struct ability *whole = add(prober, "no-whole-stacks", "stacks of any size, with BPF");
	int last_cpu = *array_last(&prober->cpus);
	const struct served_event ordinary = { .terms =
						       &(struct event_terms){ .kind = EVENT_OTHER },
					       .frequency = USUAL_FREQUENCY };
	const struct stack_copier_settings settings = { .cpu_limit = last_cpu + 1,
							.most_bytes = AMPLE_RING,
							.events = &ordinary,
							.event_count = 1 };
	struct kernel_program *copier = stack_copier_load(&settings, &why);
	int output_fd = copier ? kernel_program_open_output(
					 copier, (struct bpf_output){ .cpu = last_cpu,
								      .clock = CLOCK_MONOTONIC })
			       : -1;

	if (!copier)
		deny(whole, "the BPF program cannot be loaded",
		     arena_format(&prober->abilities.text,
				  "Deeper stacks are marked as cut. BPF is not used because %s.",
				  why.message));
	else if (output_fd < 0)
		explain(prober, whole, errno, 0, "It needs a kernel built with CONFIG_BPF_EVENTS.");
	file_close(output_fd);
	kernel_program_free(copier);
}

static void probe_hardware(struct prober *prober)
{
	struct perf_event_attr cycles = event_modest(PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES);
	struct perf_event_attr precise = cycles, branches = cycles;
	int cause = event_refusal_of(cycles, THIS_PROCESS, ANY);

	/* Some PMUs cannot tell the kernel from user space. */
	cycles.exclude_kernel = cycles.exclude_hv = 0;
	if (cause && !event_refusal_of(cycles, THIS_PROCESS, ANY))
		cause = 0;
	explain(prober, add(prober, "no-hardware-counters", "hardware counters"), cause, 2,
		"cpu-clock shows where time goes without them. In a virtual machine, have the host "
		"pass its PMU through.");
	if (cause)
		return;
	precise.precise_ip = 1;
	explain(prober, add(prober, "no-precise-samples", "precise addresses (:p)"),
		event_refusal_of(precise, THIS_PROCESS, ANY), 2,
		"It needs a CPU with PEBS or the like. Without, a sample can land a few "
		"instructions late.");
	branches.sample_type |= PERF_SAMPLE_BRANCH_STACK;
	branches.branch_sample_type = PERF_SAMPLE_BRANCH_ANY | PERF_SAMPLE_BRANCH_USER;
	explain(prober, add(prober, "no-branch-records", "branch records (-b)"),
		event_refusal_of(branches, THIS_PROCESS, ANY), 2,
		"It needs a CPU with LBR or the like, which virtual machines seldom pass through.");
}

static void probe_tracepoints(struct prober *prober)
{
	static const char lack[] = "It needs a kernel built with CONFIG_EVENT_TRACING, and: sudo "
				   "mount -t tracefs nodev /sys/kernel/tracing";
	struct ability *ability = add(prober, "no-tracepoints", "tracepoints");
	struct error error;
	const char *root = tracefs_root(&error);
	uint64_t id;

	if (!root || !tracefs_read_id(root, "sched:sched_switch", &id, &error)) {
		char *remedy = arena_copy_string(&prober->abilities.text, error.message);
		const char *cause = text_next_item(&remedy, "\n");

		deny(ability, cause, remedy ? text_next_item(&remedy, "") : lack);
		return;
	}

	struct perf_event_attr attr = event_modest(PERF_TYPE_TRACEPOINT, id);

	attr.exclude_kernel = 0;
	attr.sample_type |= PERF_SAMPLE_RAW;
	explain(prober, ability, event_refusal_of(attr, THIS_PROCESS, ANY), -1, lack);
}

/* The limit on locked memory is for all rings together. */
static bool rings_fit(const struct id_list *cpus, size_t size)
{
	struct ring *rings = allocate_zeroed(cpus->count, sizeof *rings);
	struct perf_event_attr attr = modest_clock();
	bool fit = true;

	for (size_t i = 0; fit && i < cpus->count; i++) {
		int fd = event_open(&attr, THIS_PROCESS, cpus->items[i]);

		fit = fd >= 0 && ring_map(&rings[i], fd, size);
		file_close(fd);
	}
	for (size_t i = 0; i < cpus->count; i++)
		ring_unmap(&rings[i]);
	free(rings);
	return fit;
}

static void probe_rates(struct prober *prober)
{
	struct arena *text = &prober->abilities.text;
	struct ability *rings = add(prober, "small-rings", "rings of 1 MiB for each CPU");
	size_t size = AMPLE_RING;

	while (size >= (size_t)getpagesize() && !rings_fit(&prober->cpus, size))
		size /= 2;
	if (size < AMPLE_RING)
		deny(rings,
		     size < (size_t)getpagesize()
			     ? "no more memory may be locked"
			     : arena_format(text, "only %zu KiB each may be locked", size / KIB),
		     "Small rings lose samples. Raise `ulimit -l` or kernel.perf_event_mlock_kb.");

	struct ability *rate = add(prober, "low-sample-rate", "4000 samples a second");
	struct perf_event_attr attr = modest_clock();
	long most = kernel_setting("perf_event_max_sample_rate", 0);

	attr.freq = 1;
	attr.sample_freq = USUAL_FREQUENCY;
	if (event_refusal_of(attr, THIS_PROCESS, ANY))
		deny(rate, arena_format(text, "kernel.perf_event_max_sample_rate is %ld", most),
		     "The kernel lowers it when samples take long. To raise it: sudo sysctl "
		     "kernel.perf_event_max_sample_rate=100000");
	else if (most > USUAL_FREQUENCY)
		rate->detail = arena_format(text, "up to %ld", most);
}

struct abilities abilities_probe(void)
{
	struct prober prober = { .cpus = host_online_cpus(),
				 .paranoid = kernel_setting("perf_event_paranoid", 0) };

	if (probe_own_programs(&prober)) {
		probe_stacks(&prober);
		probe_reach(&prober);
		probe_kernel_names(&prober);
		probe_tracepoints(&prober);
		probe_hardware(&prober);
		probe_rates(&prober);
	} else {
		probe_ptrace(&prober);
	}
	array_free(&prober.cpus);
	return prober.abilities;
}

void abilities_free(struct abilities *abilities)
{
	array_free(&abilities->all);
	arena_free(&abilities->text);
}
