#include "runtime/python/python_waiting.h"

#include "base/clock.h"
#include "base/map.h"
#include "base/process_memory.h"
#include "base/python_walk.h"
#include "runtime/common/notes.h"

enum { MOST_STEPS = 1 << 14, LINE_SIZE = 1024, LINES = 96 };

struct walk_of_thread {
	struct python_walk walk;
	pid_t tid;
	/* Each read costs a system call, and objects lie close together. */
	uint64_t line_starts[LINES];
	uint8_t (*lines)[LINE_SIZE];
};

/* NULL if it cannot be read. */
static const uint8_t *line_at(struct walk_of_thread *thread, uint64_t start)
{
	size_t line = (size_t)(hash_mix(start) % LINES);

	if (thread->line_starts[line] != start)
		thread->line_starts[line] =
			process_memory_read(thread->tid, start, thread->lines[line], LINE_SIZE)
				? start
				: 0;
	return thread->line_starts[line] ? thread->lines[line] : NULL;
}

PYTHON_STEP int python_read(struct python_walk *walk, void *to, __u64 address, __u32 size)
{
	for (size_t done = 0, part; done < size; done += part) {
		size_t offset = (size_t)((address + done) % LINE_SIZE);
		const uint8_t *line =
			line_at((struct walk_of_thread *)walk, address + done - offset);

		if (!line)
			return false;
		part = size_min(size - done, LINE_SIZE - offset);
		memcpy((uint8_t *)to + done, line + offset, part);
	}
	return true;
}

static void note_frame(struct python_walk *walk, struct buffer *notes, struct buffer *lasting_notes)
{
	enum python_finding found = python_step_over_frame(walk);
	uint64_t id = found == PYTHON_FOUND_FRAME ? walk->code_id : 0;

	if (found != PYTHON_FOUND_NOTHING)
		notes_add(notes, NOTE_PYTHON_FRAME, id, &walk->frame_note, sizeof walk->frame_note);
	if (id && walk->has_new_code)
		notes_add(lasting_notes, NOTE_PYTHON_CODE, id, &walk->code_note,
			  sizeof walk->code_note);
}

void python_note_waiting_thread(const struct python_layout *layout, pid_t tid,
				uint64_t thread_pointer, struct buffer *notes,
				struct buffer *lasting_notes)
{
	struct walk_of_thread thread = { .walk = { *layout, .process = clock_ns(CLOCK_MONOTONIC),
						   .thread_pointer = thread_pointer },
					 .tid = tid,
					 .lines = reallocate(NULL, LINES, LINE_SIZE) };
	struct python_walk *walk = &thread.walk;

	python_start_walk(walk, 0);
	for (unsigned step = 0; step < MOST_STEPS && walk->state >= PYTHON_AT_THREAD; step++)
		if (walk->state == PYTHON_AT_THREAD)
			python_step_over_thread(walk);
		else
			note_frame(walk, notes, lasting_notes);
	if (walk->state == PYTHON_DONE)
		notes_add(notes, NOTE_PYTHON_END, 0, NULL, 0);
	free(thread.lines);
}
