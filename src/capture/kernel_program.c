#include "capture/kernel_program.h"

#include "base/embed.h"
#include "base/file.h"
#include "base/text.h"
#include "capture/event_open.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <errno.h>
#include <linux/capability.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include <bpf/skel_internal.h> /* which needs errno.h */

EMBED(stack_copier, BPF_OBJECT_FOLDER "/stack_copier.bpf.o");
EMBED(memory_noter, BPF_OBJECT_FOLDER "/memory_noter.bpf.o");

enum { LOG_SIZE = 16 << 20 };

struct kernel_program {
	struct bpf_object *object;
	/* The loader fills in what follows the context: an entry for each map, and then one for
	 * each entry point that is loaded, all in the object's order. */
	struct bpf_loader_ctx *context;
	struct bpf_map_desc *maps;
	struct bpf_prog_desc *entry_points;
	size_t map_count, entry_point_count;
};

static struct bpf_object *open_object(enum kernel_object which)
{
	static const struct {
		const char *start, *end;
	} objects[] = {
		[OBJECT_STACK_COPIER] = { stack_copier_start, stack_copier_end },
		[OBJECT_MEMORY_NOTER] = { memory_noter_start, memory_noter_end },
	};

	return bpf_object__open_mem(objects[which].start,
				    (uintptr_t)objects[which].end - (uintptr_t)objects[which].start,
				    NULL);
}

static bool resize(struct bpf_object *object, struct map_size size)
{
	return bpf_map__set_max_entries(bpf_object__find_map_by_name(object, size.name),
					size.entries) == 0;
}

static bool configure(struct bpf_object *object, const struct kernel_program_settings *settings)
{
	struct bpf_program *entry_point;

	bpf_object__for_each_program (entry_point, object)
		bpf_program__set_autoload(entry_point, false);
	for (size_t i = 0; i < settings->entry_point_count; i++)
		if (settings->entry_points[i])
			bpf_program__set_autoload(
				bpf_object__find_program_by_name(object, settings->entry_points[i]),
				true);
	for (size_t i = 0; i < settings->map_count; i++)
		if (!resize(object, settings->maps[i]))
			return false;
	return resize(object, (struct map_size){ "rings", (uint32_t)settings->cpu_limit }) &&
	       !bpf_map__set_initial_value(bpf_object__find_map_by_name(object, ".rodata"),
					   settings->constants, settings->constants_size);
}

static void make_context(struct kernel_program *program)
{
	struct bpf_program *entry_point;
	struct bpf_map *map;

	bpf_object__for_each_map (map, program->object)
		program->map_count++;
	bpf_object__for_each_program (entry_point, program->object)
		program->entry_point_count += bpf_program__autoload(entry_point);

	size_t size = sizeof *program->context + program->map_count * sizeof *program->maps +
		      program->entry_point_count * sizeof *program->entry_points;

	program->context = allocate_zeroed(1, size);
	program->context->sz = (uint32_t)size;
	program->maps = (struct bpf_map_desc *)(program->context + 1);
	program->entry_points = (struct bpf_prog_desc *)(program->maps + program->map_count);
}

/* To fit a program to the kernel, libbpf would read all the kernel's types, which takes as long as
 * the rest of starting. So it only makes a loader, and the kernel does the fitting. Returns 0, or
 * an error number. */
static int load(struct kernel_program *program, bool explains)
{
	struct gen_loader_opts loader = { .sz = sizeof loader };

	if (bpf_object__gen_loader(program->object, &loader) || bpf_object__load(program->object))
		return errno;
	make_context(program);

	char *log = explains ? allocate_zeroed(1, LOG_SIZE) : NULL;

	program->context->log_buf = (uintptr_t)log;
	program->context->log_size = explains ? LOG_SIZE : 0;
	program->context->log_level = explains;

	int result =
		bpf_load_and_run(&(struct bpf_load_and_run_opts){ .ctx = program->context,
								  .data = loader.data,
								  .data_sz = loader.data_sz,
								  .insns = loader.insns,
								  .insns_sz = loader.insns_sz });

	if (result && explains)
		fputs(log, stderr);
	if (result)
		program->map_count = program->entry_point_count = 0;
	free(log);
	return -result;
}

/* With CAP_BPF alone, the kernel calls the loader invalid and not forbidden. */
static bool may_trace(void)
{
	struct __user_cap_header_struct self = { .version = _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3] = { 0 };

	syscall(SYS_capget, &self, sets);
	return (sets[CAP_TO_INDEX(CAP_PERFMON)].effective & CAP_TO_MASK(CAP_PERFMON)) ||
	       (sets[CAP_TO_INDEX(CAP_SYS_ADMIN)].effective & CAP_TO_MASK(CAP_SYS_ADMIN));
}

struct kernel_program *kernel_program_load(const struct kernel_program_settings *settings,
					   struct error *error)
{
	struct kernel_program *program = allocate_zeroed(1, sizeof *program);
	bool explains = getenv("PLUMB_DEBUG_BPF");

	if (!explains)
		libbpf_set_print(NULL);
	program->object = open_object(settings->object);

	int refusal = program->object && configure(program->object, settings)
			      ? load(program, explains)
			      : errno;

	if (!refusal)
		return program;
	if (refusal == EPERM || !may_trace())
		error_set(error, "it needs root, or CAP_BPF and CAP_PERFMON");
	else
		error_set(error, "this kernel refused it (%s); it needs Linux 5.17 with BTF",
			  strerror(refusal));
	kernel_program_free(program);
	return NULL;
}

static int descriptor_of_map(const struct kernel_program *program, const char *name)
{
	const struct bpf_map_desc *loaded = program->maps;
	struct bpf_map *map;

	bpf_object__for_each_map (map, program->object) {
		if (text_equals(bpf_map__name(map), name))
			return loaded->map_fd;
		loaded++;
	}
	return -1;
}

static int descriptor_of_entry_point(const struct kernel_program *program,
				     const struct bpf_program *wanted)
{
	const struct bpf_prog_desc *loaded = program->entry_points;
	struct bpf_program *entry_point;

	bpf_object__for_each_program (entry_point, program->object) {
		if (entry_point == wanted && bpf_program__autoload(entry_point))
			return loaded->prog_fd;
		loaded += bpf_program__autoload(entry_point);
	}
	return -1;
}

int kernel_program_open_outlet(struct kernel_program *program, int cpu)
{
	struct perf_event_attr attr = {
		.size = sizeof attr,
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_BPF_OUTPUT,
		.sample_period = 1,
		.disabled = 1,
		.sample_type = PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_RAW,
		.use_clockid = 1, /* events that share a ring must share a clock */
		.clockid = CLOCK_MONOTONIC,
	};
	int rings = descriptor_of_map(program, "rings");
	int fd = event_open(&attr, -1, cpu);

	if (fd < 0 || bpf_map_update_elem(rings, &cpu, &fd, BPF_ANY) == 0)
		return fd;
	file_close(fd);
	return -1;
}

/* All events of one tracepoint share its programs, so it may be there already. */
bool kernel_program_attach(struct kernel_program *program, const char *entry_point, int event_fd)
{
	struct bpf_program *code = bpf_object__find_program_by_name(program->object, entry_point);
	int fd = descriptor_of_entry_point(program, code);

	return ioctl(event_fd, PERF_EVENT_IOC_SET_BPF, fd) == 0 ||
	       (errno == EEXIST && bpf_program__type(code) != BPF_PROG_TYPE_PERF_EVENT);
}

void kernel_program_free(struct kernel_program *program)
{
	if (!program)
		return;
	for (size_t i = 0; i < program->entry_point_count; i++)
		file_close(program->entry_points[i].prog_fd);
	for (size_t i = 0; i < program->map_count; i++)
		file_close(program->maps[i].map_fd);
	bpf_object__close(program->object);
	free(program->context);
	free(program);
}
