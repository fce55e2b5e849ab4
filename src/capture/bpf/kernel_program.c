#include "capture/bpf/kernel_program.h"

#include "base/embed.h"
#include "base/file.h"
#include "capture/bpf/kernel_program_types.h"
#include "capture/events/event_open.h"
#include "capture/events/perf_clock.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <errno.h>
#include <linux/capability.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

EMBED(stack_copier, BPF_OBJECT_FOLDER "/stack_copier.bpf.o");
EMBED(augmenter, BPF_OBJECT_FOLDER "/augmenter.bpf.o");
EMBED(scheduler, BPF_OBJECT_FOLDER "/scheduler.bpf.o");

#define NEEDS_PRIVILEGE "it needs root, or CAP_BPF and CAP_PERFMON"

struct kernel_program {
	struct bpf_object *object;
	ARRAY(struct bpf_link *) links;
	void *shared; /* or NULL */
	size_t shared_size;
};

static struct bpf_object *open_object(enum kernel_object which, const char *types_path)
{
	static const struct {
		const char *start, *end;
	} objects[] = {
		[OBJECT_STACK_COPIER] = { stack_copier_start, stack_copier_end },
		[OBJECT_AUGMENTER] = { augmenter_start, augmenter_end },
		[OBJECT_SCHEDULER] = { scheduler_start, scheduler_end },
	};
	const struct bpf_object_open_opts options = { .sz = sizeof options,
						      .btf_custom_path = types_path };

	return bpf_object__open_mem(objects[which].start,
				    (uintptr_t)objects[which].end - (uintptr_t)objects[which].start,
				    &options);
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
	return !bpf_map__set_initial_value(bpf_object__find_map_by_name(object, ".rodata"),
					   settings->constants, settings->constants_size);
}

/* Returns 0, or an error number. */
static int load(struct kernel_program *program, const struct kernel_program_settings *settings)
{
	int types = memfd_create("types", MFD_CLOEXEC);
	char *types_path = format_string("/proc/self/fd/%d", types);
	struct bpf_object *object = program->object = open_object(settings->object, types_path);
	bool loaded = object && configure(object, settings) &&
		      kernel_program_write_types(bpf_object__btf(object), types) &&
		      bpf_object__load(object) == 0;
	int refusal = loaded ? 0 : errno;

	free(types_path);
	file_close(types);
	return refusal;
}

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

	/* Finding that out from the kernel would first cost reading its types. */
	if (!may_trace()) {
		error_set(error, NEEDS_PRIVILEGE);
		free(program);
		return NULL;
	}
	if (!getenv("PLUMB_DEBUG_BPF"))
		libbpf_set_print(NULL);

	int refusal = load(program, settings);

	if (!refusal)
		return program;
	if (refusal == EPERM)
		error_set(error, NEEDS_PRIVILEGE);
	else
		error_set(error, "this kernel refused it (%s); it needs Linux 5.17 with BTF",
			  strerror(refusal));
	kernel_program_free(program);
	return NULL;
}

void *kernel_program_share(struct kernel_program *program, const char *map_name)
{
	const struct bpf_map *map = bpf_object__find_map_by_name(program->object, map_name);
	size_t size = bpf_map__value_size(map);
	void *shared = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, bpf_map__fd(map), 0);

	program->shared = shared == MAP_FAILED ? NULL : shared;
	program->shared_size = size;
	return program->shared;
}

int kernel_program_open_output(struct kernel_program *program, struct bpf_output place)
{
	struct perf_event_attr attr = {
		.size = sizeof attr,
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_BPF_OUTPUT,
		.sample_period = 1,
		.disabled = 1,
		.wakeup_events = place.wakes_recorder,
		.sample_type = PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_RAW,
	};

	attr_set_clock(&attr, place.clock); /* which all in a ring must share */
	int rings = bpf_object__find_map_fd_by_name(program->object, "rings");
	int fd = event_open(&attr, -1, place.cpu);

	if (fd < 0 || bpf_map_update_elem(rings, &place.index, &fd, BPF_ANY) == 0)
		return fd;
	file_close(fd);
	return -1;
}

/* All events of one tracepoint share its programs, so it may be there already. */
bool kernel_program_attach(struct kernel_program *program, const char *entry_point, int event_fd)
{
	struct bpf_program *code = bpf_object__find_program_by_name(program->object, entry_point);
	int fd = bpf_program__fd(code);

	return ioctl(event_fd, PERF_EVENT_IOC_SET_BPF, fd) == 0 ||
	       (errno == EEXIST && bpf_program__type(code) != BPF_PROG_TYPE_PERF_EVENT);
}

bool kernel_program_start(struct kernel_program *program, const char *entry_point)
{
	struct bpf_link *link =
		bpf_program__attach(bpf_object__find_program_by_name(program->object, entry_point));

	array_push(&program->links, link);
	return link;
}

bool kernel_program_iterate(struct kernel_program *program, const char *entry_point,
			    struct buffer *out)
{
	int fd = kernel_program_start(program, entry_point)
			 ? bpf_iter_create(bpf_link__fd(*array_last(&program->links)))
			 : -1;
	bool was_read = fd >= 0 && file_read_rest(fd, out);

	file_close(fd);
	return was_read;
}

void kernel_program_free(struct kernel_program *program)
{
	if (!program)
		return;
	if (program->shared)
		munmap(program->shared, program->shared_size);
	array_for_each (link, &program->links)
		bpf_link__destroy(*link);
	array_free(&program->links);
	bpf_object__close(program->object);
	free(program);
}
