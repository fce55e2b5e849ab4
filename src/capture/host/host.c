#include "capture/host/host.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/running_kernel.h"
#include "base/text.h"
#include "capture/host/pmu.h"
#include "capture/host/topology.h"

#include <stdio.h>
#include <sys/mman.h>
#include <sys/sysinfo.h>
#include <sys/utsname.h>

struct id_list host_online_cpus(void)
{
	struct id_list cpus = { 0 };
	struct buffer text = { 0 };

	if (file_read("/sys/devices/system/cpu/online", &text))
		id_list_add_cpus(&cpus, (char *)text.items);
	array_free(&text);
	if (!cpus.count) /* without /sys */
		for (int cpu = 0; cpu < get_nprocs(); cpu++)
			array_push(&cpus, cpu);
	return cpus;
}

/* Calls `take` with each of a file's lines, until it returns true. */
static void scan_lines(const char *path, bool (*take)(char *line, void *context), void *context)
{
	FILE *file = fopen(path, "re");
	char line[1024];

	if (!file)
		return;
	while (fgets(line, sizeof line, file) && !take(line, context))
		;
	fclose(file);
}

struct cpu_facts {
	struct recording *recording;
	struct buffer id;
};

/* perf's id of an x86 CPU is made of these, in this order. */
static bool take_cpu_fact(char *line, void *context)
{
	static const char *const id_parts[] = { "vendor_id", "cpu family", "model", "stepping" };
	struct cpu_facts *facts = context;
	struct recording *recording = facts->recording;
	const char *key = text_next_item(&line, ":"), *value = text_next_item(&line, "\n");

	if (!value)
		return !key && recording->cpu_description;
	if (text_equals(key, "model name") || text_equals(key, "cpu"))
		recording->cpu_description = recording_keep_text(recording, value);
	if (text_is_among(key, id_parts, facts->id.count ? COUNT_OF(id_parts) : 1))
		buffer_format(&facts->id, "%s%s", facts->id.count ? "," : "", value);
	return text_equals(key, "stepping");
}

static void describe_cpu(struct recording *recording)
{
	struct cpu_facts facts = { .recording = recording };

	scan_lines("/proc/cpuinfo", take_cpu_fact, &facts);
	if (!facts.id.count &&
	    file_read("/sys/devices/system/cpu/cpu0/regs/identification/midr_el1", &facts.id))
		facts.id.count = strcspn(buffer_text(&facts.id), "\n");
	if (facts.id.count)
		recording->cpu_id = recording_keep_text(recording, buffer_text(&facts.id));
	array_free(&facts.id);
}

static void describe_pmus(struct recording *recording)
{
	struct pmu_list pmus = { 0 };

	pmu_find(&recording->arena, "*", &pmus);
	array_for_each (pmu, &pmus)
		array_push(&recording->pmus,
			   (struct pmu){ recording_keep_text(recording, pmu->name), pmu->type });
	array_free(&pmus);
}

void host_describe(struct recording *recording, clockid_t clock)
{
	struct timespec resolution;
	struct sysinfo memory;
	struct utsname names;

	uname(&names);
	sysinfo(&memory);
	recording->hostname = recording_keep_text(recording, names.nodename);
	recording->os_release = recording_keep_text(recording, names.release);
	recording->arch = recording_keep_text(recording, names.machine);
	recording->cpus_available = (uint32_t)get_nprocs_conf();
	recording->cpus_online = (uint32_t)get_nprocs();
	recording->memory_kb = (uint64_t)memory.totalram * memory.mem_unit / 1024;
	/* The kernel's own clock has no number, and cannot be read. */
	if (clock >= 0 && clock_getres(clock, &resolution) == 0) {
		recording->clock_resolution_ns = (uint64_t)resolution.tv_nsec;
		recording->clock_reference =
			(struct clock_reference){ (uint32_t)clock,
						  clock_ns(clock) - host_clock_offset(clock),
						  clock_ns(CLOCK_REALTIME) };
	}
	describe_cpu(recording);
	describe_pmus(recording);
	topology_describe(recording);
}

struct module_list {
	ARRAY(struct mapped_file) mappings;
	struct arena names;
};

static struct mapped_file kernel_mapping(const char *path, struct build_id id)
{
	return (struct mapped_file){ .pid = -1,
				     .path = path,
				     .build_id = id,
				     .protection = PROT_READ | PROT_EXEC,
				     .in_kernel = true,
				     .executable = true };
}

/* NAME SIZE USERS DEPENDENCIES STATE ADDRESS */
static bool take_module(char *line, void *context)
{
	struct module_list *modules = context;
	const char *address = strstr(line, " 0x");
	const char *name = strsep(&line, " ");

	if (!address || !line)
		return false;

	struct mapped_file module = kernel_mapping(arena_format(&modules->names, "[%s]", name),
						   running_module_build_id(name));

	module.size = strtoull(line, NULL, 10);
	module.start = strtoull(address, NULL, 16);
	if (module.start)
		array_push(&modules->mappings, module);
	return false;
}

static int by_start(const void *left, const void *right)
{
	return COMPARE(((const struct mapped_file *)left)->start,
		       ((const struct mapped_file *)right)->start);
}

void host_for_each_kernel_mapping(void (*take)(void *context, const struct mapped_file *mapping),
				  void *context)
{
	struct mapped_file kernel = kernel_mapping(KERNEL_NAME "_text", running_kernel_build_id());
	struct module_list modules = { 0 };

	if (!(kernel.start = running_kernel_address_of("_text")) &&
	    (kernel.start = running_kernel_address_of("_stext")))
		kernel.path = KERNEL_NAME "_stext";
	kernel.file_offset = kernel.start;
	scan_lines("/proc/modules", take_module, &modules);
	array_sort(&modules.mappings, by_start);
	/* The kernel's addresses can be wider than plumb's. */
	kernel.size = sizeof(void *) == 4 && kernel.start <= UINT32_MAX ? UINT32_MAX - kernel.start
									: UINT64_MAX - kernel.start;
	array_for_each (module, &modules.mappings) {
		if (module->start > kernel.start && module->start - kernel.start < kernel.size)
			kernel.size = module->start - kernel.start;
		/* Since Linux 6.4 the size counts data that lies elsewhere. */
		if (module != array_last(&modules.mappings) &&
		    module[1].start - module->start < module->size)
			module->size = module[1].start - module->start;
	}
	take(context, &kernel);
	array_for_each (module, &modules.mappings)
		take(context, module);
	array_free(&modules.mappings);
	arena_free(&modules.names);
}

struct clock_offset {
	const char *name;
	uint64_t ns;
};

static bool take_clock_offset(char *line, void *context)
{
	struct clock_offset *offset = context;

	if (!text_starts_with(line, offset->name))
		return false;

	uint64_t seconds = (uint64_t)strtoll(line + strlen(offset->name), &line, 10);

	offset->ns = seconds * NS_PER_SECOND + strtoull(line, NULL, 10);
	return true;
}

uint64_t host_clock_offset(clockid_t clock)
{
	struct clock_offset offset = { .name = clock == CLOCK_BOOTTIME ? "boottime" : "monotonic" };

	if (clock != CLOCK_REALTIME)
		scan_lines("/proc/self/timens_offsets", take_clock_offset, &offset);
	return offset.ns;
}
