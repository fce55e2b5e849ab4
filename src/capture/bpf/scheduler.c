#include "capture/bpf/scheduler.h"

#include "capture/host/saved_registers.h"

static const char *const at_wakeups[] = { "at_waking", "at_wakeup" };
static const char *const list_threads = "list_waiting_threads";

static struct kernel_program *load(const char *const *entry_points, size_t count, uint64_t mark,
				   int cpu_limit)
{
	const struct scheduler_settings settings = { mark, tasks_own_namespace() };
	const struct map_size rings = { "rings", (uint32_t)cpu_limit };
	struct error ignored;

	return kernel_program_load(
		&(struct kernel_program_settings){ OBJECT_SCHEDULER, entry_points, count, &settings,
						   sizeof settings, &rings, 1 },
		&ignored);
}

struct kernel_program *scheduler_load_wakeups(uint64_t mark, int cpu_limit)
{
	return load(at_wakeups, COUNT_OF(at_wakeups), mark, cpu_limit);
}

void scheduler_start_wakeups(struct kernel_program *wakeups)
{
	for (size_t i = 0; i < COUNT_OF(at_wakeups); i++)
		kernel_program_start(wakeups, at_wakeups[i]);
}

bool scheduler_decode_waking(struct cursor bytes, struct waking *waking)
{
	struct waking_piece piece;

	if (bytes.left < offsetof(struct waking_piece, kernel_frames))
		return false;
	memcpy(&piece, bytes.at, size_min(bytes.left, sizeof piece));

	size_t count = size_min(piece.kernel_frame_count, MOST_KERNEL_FRAMES);

	waking->woken = piece.woken.tid;
	waking->time = piece.woken.time;
	waking->kind = piece.kind;
	waking->thread = (struct waiting_thread){ .pid = piece.pid,
						  .tid = piece.tid,
						  .kernel_frames = waking->kernel_frames,
						  .kernel_frame_count = count };
	memcpy(waking->comm, piece.comm, sizeof waking->comm);
	memcpy(waking->kernel_frames, piece.kernel_frames, count * sizeof *piece.kernel_frames);
	saved_registers_take((const uint64_t *)piece.registers, &waking->thread);
	return true;
}

bool scheduler_for_each_waiting_thread(uint64_t mark,
				       void (*take)(void *context, const struct waiting_thread *),
				       void *context)
{
	struct kernel_program *program = sizeof(long) == 8 ? load(&list_threads, 1, mark, 1) : NULL;
	struct buffer pieces = { 0 };
	bool was_listed = program && kernel_program_iterate(program, list_threads, &pieces);
	struct waiting_thread_piece piece;

	kernel_program_free(program);
	for (size_t at = 0; was_listed && at + sizeof piece <= pieces.count; at += sizeof piece) {
		memcpy(&piece, pieces.items + at, sizeof piece);

		uint64_t frames[MOST_KERNEL_FRAMES];
		struct waiting_thread thread = { .pid = piece.pid,
						 .tid = piece.tid,
						 .is_runnable = piece.is_runnable,
						 .thread_pointer = piece.thread_pointer,
						 .kernel_frames = frames,
						 .kernel_frame_count = piece.kernel_frame_count };

		memcpy(frames, piece.kernel_frames, sizeof frames);
		saved_registers_take((const uint64_t *)piece.registers, &thread);
		take(context, &thread);
	}
	array_free(&pieces);
	return was_listed;
}
