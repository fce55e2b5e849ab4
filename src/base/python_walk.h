/* Follows a thread's chain of Python frames, a step at a time. BPF does that at a sample, and the
 * recorder for a thread that was already waiting. So whoever includes this defines python_read.
 *
 *      runtime -> interpreter -> interpreter
 *                     |
 *                   thread -> thread
 *                               |
 *                             frame -> frame -> entry frame -> frame -> entry frame
 *                               |
 *                             code -> name, file, lines */
#pragma once

#include "base/runtime_hints.h"

#define PYTHON_STEP static inline __attribute__((always_inline))

/* BPF's verifier goes through a function that is not static only once, and asks for checks of NULL.
 */
#ifdef __bpf__
#define PYTHON_CALL __attribute__((noinline))
#else
#define PYTHON_CALL static inline
#endif

enum python_state { PYTHON_DONE, PYTHON_FAILED, PYTHON_AT_THREAD, PYTHON_AT_FRAME };

enum {
	PYTHON_OBJECT_SIZE = 256, /* which no offset in the layout can exceed */
	PYTHON_HASHED_WORDS = 6,
	PYTHON_TAG_BITS = 3,
	LARGEST_PTHREAD = 4096,
};

struct python_walk {
	struct python_layout layout;
	__u64 process; /* any number that no other has */
	__u64 thread_pointer, pc, sp;
	__u32 state, frames_found, steps;
	__u64 checkpoint; /* a frame that it has passed, to notice a circle by */
	__u64 next_interpreter, thread, next_thread;
	__u64 own_thread, frame, cframe;
	__u32 has_more_interpreters;

	/* Of the latest frame. */
	__u64 code_id;
	struct python_frame_note frame_note;
	struct python_code_note code_note;
	__u64 file_hash, hashed_file;

	union {
		__u8 bytes[PYTHON_OBJECT_SIZE + sizeof(__u64)];
		__s32 ints[PYTHON_OBJECT_SIZE / sizeof(__s32)];
		__u64 words[PYTHON_OBJECT_SIZE / sizeof(__u64)];
	} object;
};

/* Returns whether it has read all. */
PYTHON_STEP int python_read(struct python_walk *walk, void *to, __u64 address, __u32 size);

PYTHON_STEP __u64 python_word_at(struct python_walk *walk, __u64 address)
{
	__u64 word;

	return python_read(walk, &word, address, sizeof word) ? word : 0;
}

/* Of the object that was read last. */
PYTHON_STEP __u64 python_field(const struct python_walk *walk, __u8 offset)
{
	return walk->object.words[offset / sizeof(__u64)];
}

PYTHON_STEP __s32 python_int_field(const struct python_walk *walk, __u8 offset)
{
	return walk->object.ints[offset / sizeof(__s32)];
}

PYTHON_STEP void python_enter_interpreter(struct python_walk *walk, __u64 interpreter)
{
	walk->next_interpreter = python_word_at(walk, interpreter + walk->layout.next_interpreter);
	walk->next_thread = python_word_at(walk, interpreter + walk->layout.first_thread);
}

/* `likely_thread` is the thread state that had this thread's frames the last time, or 0. With
 * several interpreters, a thread can have frames in each. Set the layout and the registers first.
 */
PYTHON_STEP void python_start_walk(struct python_walk *walk, __u64 likely_thread)
{
	python_enter_interpreter(walk, python_word_at(walk, walk->layout.interpreters));
	walk->has_more_interpreters = walk->next_interpreter != 0;
	walk->thread = walk->has_more_interpreters ? 0 : likely_thread;
	walk->state = PYTHON_AT_THREAD;
	walk->frames_found = 0;
	walk->own_thread = walk->code_note.address = walk->hashed_file = 0;
}

/* A thread's id is its pthread_t, which C libraries put at or just below the thread pointer. */
PYTHON_STEP void python_step_over_thread(struct python_walk *walk)
{
	const struct python_layout *layout = &walk->layout;
	__u64 thread = walk->thread ? walk->thread : walk->next_thread;

	if (!thread) {
		if (walk->next_interpreter)
			python_enter_interpreter(walk, walk->next_interpreter);
		else
			walk->state = PYTHON_DONE;
		return;
	}

	int was_read = python_read(walk, walk->object.bytes, thread, layout->thread_id + 8U);

	if (!walk->thread)
		walk->next_thread = was_read ? python_field(walk, layout->next_thread) : 0;
	walk->thread = 0;
	if (!was_read ||
	    walk->thread_pointer - python_field(walk, layout->thread_id) >= LARGEST_PTHREAD)
		return;
	walk->own_thread = thread;
	walk->frame = walk->cframe = python_field(walk, layout->thread_frame);
	if (walk->pc - layout->prologue < layout->prologue_size &&
	    walk->cframe - walk->sp < layout->loop_frame_size)
		walk->cframe = python_word_at(walk, walk->cframe + layout->cframe_previous);
	walk->checkpoint = walk->steps = 0;
	if (layout->has_cframes)
		walk->frame = python_word_at(walk, walk->cframe + layout->cframe_frame);
	walk->state = PYTHON_AT_FRAME;
}

PYTHON_STEP __u64 python_mix(__u64 hash, __u64 word)
{
	return (hash ^ hash >> 29 ^ word) * 0xd6e8feb86659fd93;
}

/* How many bytes a string takes, with its header; or 0. */
PYTHON_STEP __u64 python_string_size(struct python_walk *walk, __u64 string)
{
	const struct python_layout *layout = &walk->layout;

	if (!python_read(walk, walk->object.bytes, string, layout->ascii_size))
		return 0;

	__u32 kind = (__u32)python_int_field(walk, layout->string_state) >>
			     (layout->string_kind_shift & 31) &
		     PYTHON_KIND_BITS;

	return (kind == PYTHON_ASCII_KIND ? layout->ascii_size : layout->compact_size) +
	       python_field(walk, layout->string_length) * (kind & PYTHON_WIDTH_BITS);
}

/* Of its size and its last characters. */
PYTHON_CALL __u64 python_hash_string(struct python_walk *walk, __u64 string)
{
	if (!walk)
		return 0;

	__u64 hash = python_string_size(walk, string), size = hash - walk->layout.ascii_size;

	if (size > PYTHON_HASHED_WORDS * sizeof(__u64))
		size = PYTHON_HASHED_WORDS * sizeof(__u64);
	__builtin_memset(walk->object.words, 0, PYTHON_HASHED_WORDS * sizeof(__u64));
	if (hash)
		python_read(walk, walk->object.words, string + hash - size, (__u32)size);
	for (int i = 0; i < PYTHON_HASHED_WORDS; i++)
		hash = python_mix(hash, walk->object.words[i]);
	return hash;
}

/* When a code object dies, the next one often gets its address, and its strings theirs. So the id
 * depends on what they say, or since 3.12 on the number that each is given. Returns whether this is
 * a code object. */
PYTHON_STEP int python_identify_code(struct python_walk *walk, __u64 code)
{
	const struct python_layout *layout = &walk->layout;
	struct python_code_note *note = &walk->code_note;

	if (!python_read(walk, walk->object.bytes, code, layout->code_size) ||
	    python_field(walk, layout->code_class) != layout->code_type)
		return 0;
	note->first_line = python_int_field(walk, layout->code_first_line);

	__u64 id = python_mix(code, (__u64)note->first_line);
	__u32 version =
		layout->code_version ? (__u32)python_int_field(walk, layout->code_version) : 0;

	for (int i = 0; i < PYTHON_TEXT_COUNT; i++) {
		note->texts[i] = python_field(walk, layout->code_texts[i]);
		id = python_mix(id, note->texts[i]);
	}
	note->address = code;
	if (version) {
		walk->code_id = python_mix(python_mix(id, version), walk->process) | 1;
		return 1;
	}
	if (walk->hashed_file != note->texts[PYTHON_FILE])
		walk->file_hash = python_hash_string(walk, note->texts[PYTHON_FILE]);
	walk->hashed_file = note->texts[PYTHON_FILE];
	id = python_mix(id, walk->file_hash);
	walk->code_id = python_mix(id, python_hash_string(walk, note->texts[PYTHON_NAME])) | 1;
	return 1;
}

/* Without the GIL, most threads run a copy of the instructions. */
PYTHON_STEP __u64 python_first_instruction(struct python_walk *walk, __u64 code)
{
	const struct python_layout *layout = &walk->layout;
	__u64 index =
		layout->code_tlbc ? (__u32)python_int_field(walk, layout->frame_tlbc_index) : 0;

	return index ? python_word_at(walk, python_word_at(walk, code + layout->code_tlbc) +
						    (1 + index) * sizeof(__u64))
		     : code + layout->code_instructions;
}

/* Returns the cframe of the native frame that `walk->frame` has called, or else 0. */
PYTHON_STEP __u64 python_leave_cframe(struct python_walk *walk)
{
	__u64 cframe = walk->cframe;
	__u64 outer = python_word_at(walk, cframe + walk->layout.cframe_previous);

	if (python_word_at(walk, outer + walk->layout.cframe_frame) != walk->frame)
		return 0;
	walk->cframe = outer;
	return cframe;
}

enum python_finding { PYTHON_FOUND_NOTHING, PYTHON_FOUND_ENTRY, PYTHON_FOUND_FRAME };

PYTHON_STEP enum python_finding python_step_over_frame(struct python_walk *walk)
{
	const struct python_layout *layout = &walk->layout;
	struct python_frame_note *note = &walk->frame_note;
	__u64 frame = walk->frame;

	if (!frame) {
		walk->state = walk->frames_found && !walk->has_more_interpreters ? PYTHON_DONE
										 : PYTHON_AT_THREAD;
		return PYTHON_FOUND_NOTHING;
	}
	if (frame == walk->checkpoint ||
	    !python_read(walk, walk->object.bytes, frame, layout->frame_size)) {
		walk->state = PYTHON_FAILED;
		return PYTHON_FOUND_NOTHING;
	}
	if (!(walk->steps & (walk->steps + 1)))
		walk->checkpoint = frame;
	walk->steps++;
	walk->frame = python_field(walk, layout->frame_previous);
	if (layout->linkage == PYTHON_ENTRY_FRAMES &&
	    walk->object.bytes[layout->frame_owner] >= layout->least_entry_owner) {
		note->c_stack = frame;
		return PYTHON_FOUND_ENTRY;
	}

	__u64 code = python_field(walk, layout->frame_code) & ~(__u64)PYTHON_TAG_BITS;

	walk->code_note.globals = python_field(walk, layout->frame_globals);
	note->instruction = layout->linkage == PYTHON_ALL_FROM_C
				    ? python_int_field(walk, layout->frame_instruction)
				    : (__s64)(python_field(walk, layout->frame_instruction) -
					      python_first_instruction(walk, code));
	note->c_stack = layout->linkage == PYTHON_CFRAMES ? python_leave_cframe(walk) : 0;
	if ((code != walk->code_note.address || !code) && !python_identify_code(walk, code)) {
		walk->state = PYTHON_FAILED;
		return PYTHON_FOUND_NOTHING;
	}
	walk->frames_found++;
	return PYTHON_FOUND_FRAME;
}
