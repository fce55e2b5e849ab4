#include "runtime/python/python_waiting.h"

#include "base/clock.h"
#include "base/process_memory.h"
#include "base/python_walk.h"
#include "runtime/common/notes.h"

enum { MOST_STEPS = 1 << 14 };

struct walk_of_thread {
	struct python_walk walk;
	pid_t tid;
};

PYTHON_STEP int python_read(struct python_walk *walk, void *to, __u64 address, __u32 size)
{
	return process_memory_read(((struct walk_of_thread *)walk)->tid, address, to, size);
}

static void note_frame(struct python_walk *walk, struct buffer *notes, struct buffer *lasting_notes)
{
	enum python_finding found = python_step_over_frame(walk);
	uint64_t id = found == PYTHON_FOUND_FRAME ? walk->code_id : 0;

	if (found != PYTHON_FOUND_NOTHING)
		notes_add(notes, NOTE_PYTHON_FRAME, id, &walk->frame_note, sizeof walk->frame_note);
	if (id)
		notes_add(lasting_notes, NOTE_PYTHON_CODE, id, &walk->code_note,
			  sizeof walk->code_note);
}

void python_note_waiting_thread(const struct python_layout *layout, pid_t tid,
				uint64_t thread_pointer, struct buffer *notes,
				struct buffer *lasting_notes)
{
	struct walk_of_thread thread = { .walk = { *layout, .process = clock_ns(CLOCK_MONOTONIC),
						   .thread_pointer = thread_pointer },
					 .tid = tid };
	struct python_walk *walk = &thread.walk;

	python_start_walk(walk, 0);
	for (unsigned step = 0; step < MOST_STEPS && walk->state >= PYTHON_AT_THREAD; step++)
		if (walk->state == PYTHON_AT_THREAD)
			python_step_over_thread(walk);
		else
			note_frame(walk, notes, lasting_notes);
	if (walk->state == PYTHON_DONE)
		notes_add(notes, NOTE_PYTHON_END, 0, NULL, 0);
}
