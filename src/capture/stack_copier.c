#include "capture/stack_copier.h"

#include "base/file.h"
#include "capture/event_open.h"
#include "capture/stack_piece.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <errno.h>
#include <sys/ioctl.h>
#include <time.h>

__asm__(".pushsection .rodata\n"
	".balign 8\n"
	/* If they were local, arm64's linker would give both the address of the section. */
	".globl stack_copier_object, stack_copier_object_end\n"
	"stack_copier_object: .incbin \"" STACK_COPIER_OBJECT "\"\n"
	"stack_copier_object_end:\n"
	".popsection");

extern const char stack_copier_object[], stack_copier_object_end[];

struct stack_copier {
	struct bpf_object *object;
	int program, rings;
};

static bool load(struct stack_copier *copier, int cpu_limit, uint32_t most_bytes)
{
	struct stack_copier_limits limits = { most_bytes, MOST_BYTES_WITHOUT_TOP };
	size_t size = (uintptr_t)stack_copier_object_end - (uintptr_t)stack_copier_object;
	struct bpf_object *object = copier->object =
		bpf_object__open_mem(stack_copier_object, size, NULL);

	if (!object)
		return false;

	struct bpf_map *rings = bpf_object__find_map_by_name(object, "rings");

	if (bpf_map__set_max_entries(rings, (uint32_t)cpu_limit) ||
	    bpf_map__set_max_entries(bpf_object__find_map_by_name(object, "pieces"),
				     (uint32_t)cpu_limit) ||
	    bpf_map__set_initial_value(bpf_object__find_map_by_name(object, ".rodata"), &limits,
				       sizeof limits) ||
	    bpf_object__load(object))
		return false;
	copier->rings = bpf_map__fd(rings);
	copier->program = bpf_program__fd(bpf_object__find_program_by_name(object, "copy_stack"));
	return true;
}

struct stack_copier *stack_copier_new(int cpu_limit, uint32_t most_bytes, struct error *error)
{
	struct stack_copier *copier = allocate_zeroed(1, sizeof *copier);

	if (!getenv("PLUMB_DEBUG_BPF"))
		libbpf_set_print(NULL);
	if (load(copier, cpu_limit, most_bytes))
		return copier;
	if (errno == EPERM)
		error_set(error, "it needs root, or CAP_BPF and CAP_PERFMON");
	else
		error_set(error, "this kernel refused it (%s); it needs Linux 5.17 with BTF",
			  strerror(errno));
	stack_copier_free(copier);
	return NULL;
}

int stack_copier_open_outlet(struct stack_copier *copier, int cpu)
{
	struct perf_event_attr attr = {
		.size = sizeof attr,
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_BPF_OUTPUT,
		.sample_period = 1,
		.sample_type = PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_RAW,
		.use_clockid = 1, /* events that share a ring must share a clock */
		.clockid = CLOCK_MONOTONIC,
	};
	int fd = event_open(&attr, -1, cpu);

	if (fd < 0 || bpf_map_update_elem(copier->rings, &cpu, &fd, BPF_ANY) == 0)
		return fd;
	file_close(fd);
	return -1;
}

bool stack_copier_attach(struct stack_copier *copier, int event_fd)
{
	return ioctl(event_fd, PERF_EVENT_IOC_SET_BPF, copier->program) == 0;
}

void stack_copier_free(struct stack_copier *copier)
{
	if (copier)
		bpf_object__close(copier->object);
	free(copier);
}
