#include "capture/bpf/scheduler.h"

#define AT_WAKEUP "at_wakeup"
#define LIST_THREADS "list_waiting_threads"

static struct kernel_program *load(const char *entry_point, uint64_t mark, int cpu_limit)
{
	const struct scheduler_settings settings = { mark, tasks_own_namespace() };
	const struct map_size rings = { "rings", (uint32_t)cpu_limit };
	struct error ignored;

	return kernel_program_load(&(struct kernel_program_settings){ OBJECT_SCHEDULER,
								      &entry_point, 1, &settings,
								      sizeof settings, &rings, 1 },
				   &ignored);
}

struct kernel_program *scheduler_load_wakeups(uint64_t mark, int cpu_limit)
{
	return load(AT_WAKEUP, mark, cpu_limit);
}

void scheduler_start_wakeups(struct kernel_program *wakeups)
{
	kernel_program_start(wakeups, AT_WAKEUP);
}

/* Everywhere but on x86, perf numbers the registers as struct pt_regs has them. */
static void take_registers(const struct waiting_thread_piece *piece, struct waiting_thread *thread)
{
#ifdef __x86_64__
	/* ax bx cx dx si di bp sp ip, seven that are not needed, and r8 to r15 */
	static const uint8_t places[] = { 10, 5, 11, 12, 13, 14, 4, 19, 16, 0, 0, 0,
					  0,  0, 0,  0,	 9,  8,	 7, 6,	3,  2, 1, 0 };

	for (size_t i = 0; i < COUNT_OF(places); i++)
		thread->registers[i] = piece->registers[places[i]];
	thread->is_32_bit = piece->registers[17] == 0x23; /* the code segment */
#else
	memcpy(thread->registers, piece->registers, sizeof thread->registers);
#endif
#ifdef __aarch64__
	thread->is_32_bit = piece->registers[33] & 0x10; /* in pstate */
#endif
}

bool scheduler_for_each_waiting_thread(uint64_t mark,
				       void (*take)(void *context, const struct waiting_thread *),
				       void *context)
{
	struct kernel_program *program = sizeof(long) == 8 ? load(LIST_THREADS, mark, 1) : NULL;
	struct buffer pieces = { 0 };
	bool was_listed = program && kernel_program_iterate(program, LIST_THREADS, &pieces);
	struct waiting_thread_piece piece;

	kernel_program_free(program);
	for (size_t at = 0; was_listed && at + sizeof piece <= pieces.count; at += sizeof piece) {
		memcpy(&piece, pieces.items + at, sizeof piece);

		uint64_t frames[MOST_KERNEL_FRAMES];
		struct waiting_thread thread = { .pid = piece.pid,
						 .tid = piece.tid,
						 .is_runnable = piece.is_runnable,
						 .has_registers = true,
						 .thread_pointer = piece.thread_pointer,
						 .kernel_frames = frames,
						 .kernel_frame_count = piece.kernel_frame_count };

		memcpy(frames, piece.kernel_frames, sizeof frames);
		take_registers(&piece, &thread);
		take(context, &thread);
	}
	array_free(&pieces);
	return was_listed;
}
