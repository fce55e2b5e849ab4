/* Notes what a runtime keeps outside the stack, and will have changed by the time that the recorder
 * looks: Python's frames, and the functions of V8's. */
#pragma once

#include "base/python_walk.h"
#include "capture/bpf/hints.bpf.h"
#include "capture/bpf/stack_output.bpf.h"

enum {
	DESCRIBED_CODES = 2048,
	REMEMBERED_THREADS = 64,
	LONGEST_TEXT = 16 << 10,
	/* The most that one step notes. */
	ROOM_FOR_NOTES = LONGEST_TEXT + 256,
	LAST_YOUNG_SAMPLE = 64,
	V8_WINDOW_WORDS = 128,
	V8_MET_FUNCTION_BITS = 6,
};

struct v8_walk {
	struct v8_hint hint;
	__u64 fp; /* 0 when there are no more frames */
	__u64 window_start,
		window[V8_WINDOW_WORDS]; /* one read of the stack serves several frames */

	__u64 met_slots; /* a bit for each of these that is from this walk */
	struct v8_met_function {
		__u64 address;
		struct v8_frame_note note; /* its `shared` is 0 if this is no function */
	} met[1 << V8_MET_FUNCTION_BITS];

	__u64 script, script_id; /* of the latest function that was read */
	union {
		__u64 words[V8_SHARED_WORDS];
		__u32 halves[2 * V8_SHARED_WORDS];
	} shared;
};

struct runtime_walk {
	struct python_walk python;
	__u32 texts_left; /* to be sent, of the latest code object */
	struct v8_walk v8;
	__u64 salt;
	__u32 is_read_later;

	/* These outlast a sample. */
	__u64 described[DESCRIBED_CODES];
	struct remembered_thread {
		__u64 thread_pointer, state;
	} threads[REMEMBERED_THREADS];
};

PYTHON_STEP int python_read(struct python_walk *walk, void *to, __u64 address, __u32 size)
{
	(void)walk;
	return !bpf_probe_read_user(to, size, (void *)address);
}

/* Returns where its contents go. */
static __always_inline void *add_note(struct output *output, enum note_type type, __u64 key,
				      __u32 size)
{
	struct stack_span_header *span = next_span(output);

	*span = (struct stack_span_header){ key, size, SPAN_NOTE, type };
	keep_span(output, size);
	return span + 1;
}

static __always_inline struct remembered_thread *remembered(struct runtime_walk *walk,
							    __u64 thread_pointer)
{
	return &walk->threads[python_mix(0, thread_pointer) >> 32 & (REMEMBERED_THREADS - 1)];
}

/* The recorder reads for itself what is in a page that the process has not touched. */
__noinline int note_python_text(struct runtime_walk *walk, struct output *output)
{
	if (!walk || !output)
		return 0;

	struct python_walk *python = &walk->python;
	__u64 which = at_most(--walk->texts_left, PYTHON_TEXT_COUNT - 1);
	__u64 text = python->code_note.texts[which];
	__u32 header_only = 0;
	__u64 size = which == PYTHON_LINES
			     ? python->layout.bytes_data +
				       python_word_at(python, text + python->layout.bytes_size)
			     : python_read_string(python, text, &header_only);

	size = lower(size, LONGEST_TEXT);
	if (read_span(output, text, size))
		add_note(output, NOTE_PYTHON_TEXT + which, python->code_id, size);
	return 0;
}

__noinline int note_python_frame(struct runtime_walk *walk, struct output *output)
{
	if (!walk || !output)
		return 0;

	struct python_walk *python = &walk->python;
	enum python_finding found = python_step_over_frame(python);
	__u64 id = found == PYTHON_FOUND_FRAME ? python->code_id : 0;
	__u64 *described = &walk->described[id >> 32 & (DESCRIBED_CODES - 1)];
	__u64 salted = id ^ walk->salt;

	if (found == PYTHON_FOUND_NOTHING)
		return 0;
	*(struct python_frame_note *)add_note(output, NOTE_PYTHON_FRAME, id,
					      sizeof python->frame_note) = python->frame_note;
	if (!id || !python->has_new_code || *described == salted)
		return 0;
	*described = salted;
	*(struct python_code_note *)add_note(output, NOTE_PYTHON_CODE, id,
					     sizeof python->code_note) = python->code_note;
	walk->texts_left = PYTHON_TEXT_COUNT;
	return 0;
}

__noinline int find_python_thread(struct runtime_walk *walk)
{
	if (walk)
		python_step_over_thread(&walk->python);
	return 0;
}

static __always_inline struct v8_frame_note identify_v8_function(struct v8_walk *walk,
								 __u64 function)
{
	__u64 shared = user_word(function - 1 + walk->hint.shared_in_function);

	if (!(shared & 1) ||
	    bpf_probe_read_user(&walk->shared, sizeof walk->shared, (void *)(shared - 1)))
		return (struct v8_frame_note){ 0 };

	__u64 script = walk->shared.words[walk->hint.script_in_shared / 8 % V8_SHARED_WORDS];

	if (script != walk->script)
		walk->script_id = user_word(script - 1 + V8_ID_IN_SCRIPT);
	walk->script = script;
	return (struct v8_frame_note){ shared, v8_identity(&walk->hint, walk->shared.halves,
							   walk->script_id) };
}

/* Deep stacks have the same functions many times, and each takes several reads. */
static __always_inline struct v8_frame_note v8_function_note(struct v8_walk *walk, __u64 function)
{
	__u64 slot = hint_slot(function, V8_MET_FUNCTION_BITS);
	struct v8_met_function *met = &walk->met[slot];

	if (!(walk->met_slots >> slot & 1) || met->address != function)
		*met = (struct v8_met_function){ function, identify_v8_function(walk, function) };
	walk->met_slots |= 1ULL << slot;
	return met->note;
}

/* Any frame with heap objects in those places gets a note. The recorder knows which are V8's. */
__noinline int note_v8_frame(struct v8_walk *walk, struct output *output)
{
	enum { FUNCTION, CONTEXT, CALLER_FP, FRAME_WORDS };

	if (!walk || !output)
		return 0;

	__u64 fp = walk->fp, frame = fp - CALLER_FP * sizeof(__u64);

	if (frame - walk->window_start > sizeof walk->window - FRAME_WORDS * sizeof(__u64) &&
	    bpf_probe_read_user(walk->window, sizeof walk->window,
				(void *)(walk->window_start = frame)))
		return walk->fp = 0;

	const __u64 *words = &walk->window[at_most((frame - walk->window_start) / sizeof(__u64),
						   V8_WINDOW_WORDS - FRAME_WORDS)];

	walk->fp = words[CALLER_FP] > fp ? words[CALLER_FP] : 0;
	if (!(words[FUNCTION] & words[CONTEXT] & 1))
		return 0;

	struct v8_frame_note note = v8_function_note(walk, words[FUNCTION]);

	if (note.shared)
		*(struct v8_frame_note *)add_note(output, NOTE_V8_FRAME, fp, sizeof note) = note;
	return 0;
}

/* Returns whether there was one to take. */
static __always_inline int take_runtime_step(struct runtime_walk *walk, struct output *output)
{
	if (walk->texts_left)
		note_python_text(walk, output);
	else if (walk->python.state == PYTHON_AT_FRAME)
		note_python_frame(walk, output);
	else if (walk->python.state == PYTHON_AT_THREAD)
		find_python_thread(walk);
	else if (walk->v8.fp)
		note_v8_frame(&walk->v8, output);
	else
		return 0;
	return 1;
}

/* Returns whether the process has a runtime that needs notes. */
__noinline int start_runtime_walk(struct runtime_walk *walk, struct output *output,
				  __u64 thread_pointer, __u64 tid_address)
{
	const struct walk_hints *all = all_hints();

	if (!walk || !output || !all)
		return 0;

	struct walk_report *report = &output->piece.report;
	const struct runtime_hints *hints = &all->runtimes;
	__u64 set = image_set(report->image), way = 0;

	while (way < RUNTIME_HINT_WAYS && hints->images[set][way] != report->image)
		way++;
	if (way == RUNTIME_HINT_WAYS)
		return 0;

	const struct runtime_hint *hint =
		&hints->by_image[set][at_most(way, RUNTIME_HINT_WAYS - 1)];
	const struct remembered_thread *thread = remembered(walk, thread_pointer);

	walk->salt = (hints->resends << 32 | output->refusals) << 1;
	walk->texts_left = 0;
	walk->is_read_later = hint->is_read_later;
	walk->v8.hint = hint->v8;
	walk->v8.fp = hint->v8.shared_in_function ? report->fp : 0;
	walk->v8.met_slots = walk->v8.script = walk->v8.window_start = 0;
	walk->python.layout = hint->python;
	walk->python.state = PYTHON_FAILED;
	walk->python.thread_pointer = thread_pointer;
	walk->python.tid_address = tid_address;
	walk->python.process = report->space;
	walk->python.pc = report->pc;
	walk->python.sp = report->sp;
	if (hint->python.interpreters)
		python_start_walk(&walk->python,
				  thread->thread_pointer == (thread_pointer ^ report->space)
					  ? thread->state
					  : 0);
	return 1;
}

__noinline int end_runtime_walk(struct runtime_walk *walk, struct output *output)
{
	if (!walk || !output || walk->python.state != PYTHON_DONE)
		return 0;

	__u64 thread_pointer = walk->python.thread_pointer;

	add_note(output, NOTE_PYTHON_END, 0, 0);
	if (walk->python.frames_found)
		*remembered(walk, thread_pointer) =
			(struct remembered_thread){ thread_pointer ^ output->piece.report.space,
						    walk->python.own_thread };
	return 0;
}

/* True at a program's first, second, fourth... sample. The recorder starts the count again when it
 * finds a runtime there. */
static __always_inline int may_soon_have_runtime(struct walk_hints *all, __u64 image)
{
	struct young_program *young = &all->runtimes.programs[image % YOUNG_PROGRAMS];
	__u16 samples = young->program == (__u16)image ? young->samples : 0;

	if (samples >= LAST_YOUNG_SAMPLE)
		return 0;
	*young = (struct young_program){ image, samples + 1 };
	return !(samples & (samples + 1));
}
