#include "capture/stack_copier.h"

#include "base/clock.h"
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

enum { KIND_COUNT = EVENT_UPROBE + 1 };

static const char *const program_names[KIND_COUNT] = { "at_overflow", "at_tracepoint",
						       "at_uprobe" };

struct stack_copier {
	struct bpf_object *object;
	struct bpf_program *programs[KIND_COUNT];
	struct bpf_map *rings;
	uint64_t mark;
};

static bool load(struct stack_copier *copier, const struct stack_copier_settings *settings)
{
	struct stack_copier_limits limits = { settings->most_bytes, MOST_BYTES_WITHOUT_TOP,
					      copier->mark };
	size_t size = (uintptr_t)stack_copier_object_end - (uintptr_t)stack_copier_object;
	struct bpf_object *object = copier->object =
		bpf_object__open_mem(stack_copier_object, size, NULL);
	uint32_t cpus = (uint32_t)settings->cpu_limit;

	if (!object)
		return false;
	for (size_t kind = 0; kind < KIND_COUNT; kind++) {
		copier->programs[kind] =
			bpf_object__find_program_by_name(object, program_names[kind]);
		bpf_program__set_autoload(copier->programs[kind], settings->kinds >> kind & 1);
	}
	copier->rings = bpf_object__find_map_by_name(object, "rings");
	return !bpf_map__set_max_entries(copier->rings, cpus) &&
	       !bpf_map__set_max_entries(bpf_object__find_map_by_name(object, "workspaces"),
					 cpus * WORKSPACES_A_CPU) &&
	       !bpf_map__set_max_entries(bpf_object__find_map_by_name(object, "kept_pages"),
					 cpus * KEPT_PAGES_A_CPU) &&
	       !bpf_map__set_initial_value(bpf_object__find_map_by_name(object, ".rodata"), &limits,
					   sizeof limits) &&
	       !bpf_object__load(object);
}

struct stack_copier *stack_copier_new(const struct stack_copier_settings *settings,
				      struct error *error)
{
	struct stack_copier *copier = allocate_zeroed(1, sizeof *copier);

	if (!settings->takes_all_tasks)
		copier->mark = clock_ns(CLOCK_MONOTONIC); /* no other recorder has the same */
	if (!getenv("PLUMB_DEBUG_BPF"))
		libbpf_set_print(NULL);
	if (load(copier, settings))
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
		.disabled = 1,
		.sample_type = PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_RAW,
		.use_clockid = 1, /* events that share a ring must share a clock */
		.clockid = CLOCK_MONOTONIC,
	};
	int fd = event_open(&attr, -1, cpu);

	if (fd < 0 || bpf_map_update_elem(bpf_map__fd(copier->rings), &cpu, &fd, BPF_ANY) == 0)
		return fd;
	file_close(fd);
	return -1;
}

/* The kernel copies the field to inherited events, and otherwise uses it only with `sigtrap`. */
void stack_copier_mark(const struct stack_copier *copier, struct perf_event_attr *attr)
{
	attr->sig_data = copier->mark;
}

/* All events of one tracepoint share its programs. */
bool stack_copier_attach(struct stack_copier *copier, int event_fd, enum event_kind kind)
{
	return ioctl(event_fd, PERF_EVENT_IOC_SET_BPF, bpf_program__fd(copier->programs[kind])) ==
		       0 ||
	       (errno == EEXIST && kind != EVENT_OTHER);
}

void stack_copier_free(struct stack_copier *copier)
{
	if (copier)
		bpf_object__close(copier->object);
	free(copier);
}
