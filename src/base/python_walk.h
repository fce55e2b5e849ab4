/* Follows a thread's chain of Python frames, a step at a time. BPF does that at a sample, and the
 * recorder for a thread that was already waiting. So whoever includes this defines python_read.
 * Each read is a call into the kernel, which costs more than several hundred bytes do.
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
	PYTHON_WINDOW_REACH = 1024, /* below a frame, where its callers are since 3.11 */
	PYTHON_USUAL_STRING_SIZE = 128, /* with its header */
	PYTHON_HASHED_WORDS = 10,
	PYTHON_MET_CODE_BITS = 5,
	PYTHON_TAG_BITS = 3,
	LARGEST_PTHREAD = 4096,
	SMALLEST_PAGE = 4096,
};

union python_object {
	__u8 bytes[PYTHON_OBJECT_SIZE + sizeof(__u64)];
	__s32 ints[PYTHON_OBJECT_SIZE / sizeof(__s32)];
	__u64 words[PYTHON_OBJECT_SIZE / sizeof(__u64)];
};

struct python_walk {
	struct python_layout layout;
	__u64 process; /* any number that no other has */
	__u64 thread_pointer, pc, sp;
	__u64 tid_address; /* where the kernel clears the main thread's id; or 0 */
	__u32 state, frames_found, steps;
	__u64 checkpoint; /* a frame that it has passed, to notice a circle by */
	__u64 next_interpreter, thread, next_thread;
	__u64 own_thread, frame, cframe;
	struct {
		__u64 address, frame, previous;
	} outer; /* the cframe after that one */
	__u32 has_more_interpreters;

	/* Of the latest frame. */
	__u64 code_id;
	struct python_frame_note frame_note;
	struct python_code_note code_note; /* only if its code is new in this walk */
	__u32 has_new_code;
	__u64 file_hash, hashed_file;

	__u32 met_slots; /* a bit for each of these that is from this walk */
	struct python_met_code {
		__u64 address, id;
	} met[1 << PYTHON_MET_CODE_BITS];

	union python_object object;
	__u64 window_start, last_in_window; /* where the frames that were read last can start */
	__u64 window[(PYTHON_WINDOW_REACH + sizeof(union python_object)) / sizeof(__u64)];
};

/* Returns whether it has read all. */
PYTHON_STEP int python_read(struct python_walk *walk, void *to, __u64 address, __u32 size);

PYTHON_STEP __u64 python_word_at(struct python_walk *walk, __u64 address)
{
	__u64 word;

	return python_read(walk, &word, address, sizeof word) ? word : 0;
}

PYTHON_STEP __u64 python_field(const union python_object *object, __u8 offset)
{
	return object->words[offset / sizeof(__u64)];
}

PYTHON_STEP __s32 python_int_field(const union python_object *object, __u8 offset)
{
	return object->ints[offset / sizeof(__s32)];
}

/* `likely_thread` is the thread state that had this thread's frames the last time, or 0. With
 * several interpreters, a thread can have frames in each. Set the layout and the registers first.
 */
PYTHON_STEP void python_start_walk(struct python_walk *walk, __u64 likely_thread)
{
	walk->next_interpreter = python_word_at(walk, walk->layout.interpreters);
	walk->has_more_interpreters =
		walk->next_interpreter &&
		python_word_at(walk, walk->next_interpreter + walk->layout.next_interpreter);
	walk->thread = walk->has_more_interpreters ? 0 : likely_thread;
	walk->state = PYTHON_AT_THREAD;
	walk->frames_found = walk->met_slots = 0;
	walk->next_thread = walk->own_thread = walk->hashed_file = walk->last_in_window = 0;
}

PYTHON_STEP void python_enter_interpreter(struct python_walk *walk, __u64 interpreter)
{
	walk->next_interpreter = python_word_at(walk, interpreter + walk->layout.next_interpreter);
	walk->next_thread = python_word_at(walk, interpreter + walk->layout.first_thread);
}

/* Makes the outer cframe the current one, and reads the one after it. */
PYTHON_CALL int python_pass_cframe(struct python_walk *walk)
{
	if (!walk)
		return 0;

	const struct python_layout *layout = &walk->layout;
	__u64 next = walk->outer.previous;
	int was_read = next && python_read(walk, &walk->object, next, layout->cframe_previous + 8U);

	walk->cframe = walk->outer.address;
	walk->outer.address = next;
	walk->outer.frame = was_read ? python_field(&walk->object, layout->cframe_frame) : 0;
	walk->outer.previous = was_read ? python_field(&walk->object, layout->cframe_previous) : 0;
	return 0;
}

PYTHON_STEP void python_start_at_cframe(struct python_walk *walk, __u64 cframe)
{
	const struct python_layout *layout = &walk->layout;

	walk->outer.previous = cframe;
	python_pass_cframe(walk);
	if (walk->pc - layout->prologue < layout->prologue_size &&
	    cframe - walk->sp < layout->loop_frame_size)
		python_pass_cframe(walk);
	walk->frame = walk->outer.frame;
	if (layout->linkage == PYTHON_CFRAMES)
		python_pass_cframe(walk);
}

/* A thread's id is its pthread_t, which C libraries put at or just below the thread pointer. On
 * arm64 a new program sets that itself, and the kernel knows only after its next context switch.
 * But glibc has told it another address in the same structure. */
PYTHON_STEP int python_is_own_thread(const struct python_walk *walk, __u64 id)
{
	return id && (walk->thread_pointer - id < LARGEST_PTHREAD ||
		      walk->tid_address - id < LARGEST_PTHREAD);
}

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

	const union python_object *state = &walk->object;
	int was_read = python_read(walk, &walk->object, thread, layout->thread_id + 8U);

	if (!walk->thread)
		walk->next_thread = was_read ? python_field(state, layout->next_thread) : 0;
	walk->thread = 0;
	if (!was_read || !python_is_own_thread(walk, python_field(state, layout->thread_id)))
		return;
	walk->own_thread = thread;
	walk->frame = python_field(state, layout->thread_frame);
	walk->checkpoint = walk->steps = 0;
	if (layout->has_cframes)
		python_start_at_cframe(walk, walk->frame);
	walk->state = PYTHON_AT_FRAME;
}

PYTHON_STEP __u64 python_mix(__u64 hash, __u64 word)
{
	return (hash ^ hash >> 29 ^ word) * 0xd6e8feb86659fd93;
}

/* Reads a string's header, and as much more of `size` bytes as its page has. Returns how many bytes
 * the string takes with its header, or 0. */
PYTHON_STEP __u64 python_read_string(struct python_walk *walk, __u64 string, __u32 *size)
{
	const struct python_layout *layout = &walk->layout;
	__u32 in_page = SMALLEST_PAGE - (__u32)(string % SMALLEST_PAGE);

	if (*size > in_page)
		*size = in_page;
	if (*size < layout->ascii_size)
		*size = layout->ascii_size;
	if (!python_read(walk, &walk->object, string, (__u8)*size))
		return 0;

	__u32 kind = (__u32)python_int_field(&walk->object, layout->string_state) >>
			     (layout->string_kind_shift & 31) &
		     PYTHON_KIND_BITS;

	return (kind == PYTHON_ASCII_KIND ? layout->ascii_size : layout->compact_size) +
	       python_field(&walk->object, layout->string_length) * (kind & PYTHON_WIDTH_BITS);
}

/* Of its size and its last words. Their padding never changes while the string lives. */
PYTHON_CALL __u64 python_hash_string(struct python_walk *walk, __u64 string)
{
	if (!walk)
		return 0;

	__u32 read = PYTHON_USUAL_STRING_SIZE;
	__u64 hash = python_read_string(walk, string, &read), end = (hash + 7) / sizeof(__u64);
	__u64 first = walk->layout.ascii_size / sizeof(__u64), count = end - first;

	if (!hash)
		return 0;
	if (count > PYTHON_HASHED_WORDS)
		count = PYTHON_HASHED_WORDS;
	first = end - count;
	if (end > read / sizeof(__u64)) {
		if (!python_read(walk, &walk->object, string + first * sizeof(__u64),
				 (__u8)(count * sizeof(__u64))))
			return hash;
		first = 0;
	}
#pragma GCC unroll 1
	for (__u64 i = 0; i < count && i < PYTHON_HASHED_WORDS; i++)
		hash = python_mix(hash, python_field(&walk->object, (__u8)((first + i) * 8)));
	return hash;
}

/* When a code object dies, the next one often gets its address, and its strings theirs. So the id
 * depends on what they say, or since 3.12 on the number that each is given. Returns 0 unless this
 * is a code object. */
PYTHON_STEP __u64 python_identify_code(struct python_walk *walk, __u64 address)
{
	const struct python_layout *layout = &walk->layout;
	const union python_object *code = &walk->object;
	struct python_code_note *note = &walk->code_note;

	if (!python_read(walk, &walk->object, address, layout->code_size) ||
	    python_field(code, layout->code_class) != layout->code_type)
		return 0;
	note->first_line = python_int_field(code, layout->code_first_line);

	__u64 id = python_mix(address, (__u64)note->first_line);
	__u32 version =
		layout->code_version ? (__u32)python_int_field(code, layout->code_version) : 0;

	for (int i = 0; i < PYTHON_TEXT_COUNT; i++) {
		note->texts[i] = python_field(code, layout->code_texts[i]);
		id = python_mix(id, note->texts[i]);
	}
	note->address = address;
	if (version)
		return python_mix(python_mix(id, version), walk->process) | 1;
	if (walk->hashed_file != note->texts[PYTHON_FILE])
		walk->file_hash = python_hash_string(walk, note->texts[PYTHON_FILE]);
	walk->hashed_file = note->texts[PYTHON_FILE];
	id = python_mix(id, walk->file_hash);
	return python_mix(id, python_hash_string(walk, note->texts[PYTHON_NAME])) | 1;
}

/* A code object that has a frame is alive, so within one walk its address is enough. */
PYTHON_STEP __u64 python_code_id(struct python_walk *walk, __u64 address)
{
	__u64 slot = python_mix(0, address) >> (64 - PYTHON_MET_CODE_BITS);
	struct python_met_code *met = &walk->met[slot];

	walk->has_new_code = !(walk->met_slots >> slot & 1) || met->address != address;
	walk->met_slots |= 1U << slot;
	if (walk->has_new_code)
		*met = (struct python_met_code){ address, python_identify_code(walk, address) };
	return met->id;
}

/* Without the GIL, most threads run a copy of the instructions. */
PYTHON_STEP __u64 python_first_instruction(struct python_walk *walk,
					   const union python_object *frame, __u64 code)
{
	const struct python_layout *layout = &walk->layout;
	__u64 index =
		layout->code_tlbc ? (__u32)python_int_field(frame, layout->frame_tlbc_index) : 0;

	return index ? python_word_at(walk, python_word_at(walk, code + layout->code_tlbc) +
						    (1 + index) * sizeof(__u64))
		     : code + layout->code_instructions;
}

/* Returns the cframe of the native frame that `walk->frame` has called, or else 0. */
PYTHON_STEP __u64 python_leave_cframe(struct python_walk *walk)
{
	__u64 cframe = walk->cframe;

	if (walk->outer.frame != walk->frame)
		return 0;
	python_pass_cframe(walk);
	return cframe;
}

/* NULL if it cannot be read. */
PYTHON_STEP const union python_object *python_frame_at(struct python_walk *walk, __u64 address)
{
	const struct python_layout *layout = &walk->layout;
	__u64 offset = address - walk->window_start;

	if (address > walk->last_in_window || offset > PYTHON_WINDOW_REACH) {
		offset = layout->linkage == PYTHON_ALL_FROM_C ? 0 : address % SMALLEST_PAGE;
		if (offset > PYTHON_WINDOW_REACH)
			offset = PYTHON_WINDOW_REACH;
		walk->window_start = address - offset;
		walk->last_in_window = address;
		if (!python_read(walk, walk->window, walk->window_start,
				 (__u32)offset + layout->frame_size))
			return 0;
	}
	return (const union python_object *)&walk->window[offset / sizeof(__u64)];
}

enum python_finding { PYTHON_FOUND_NOTHING, PYTHON_FOUND_ENTRY, PYTHON_FOUND_FRAME };

PYTHON_STEP enum python_finding python_step_over_frame(struct python_walk *walk)
{
	const struct python_layout *layout = &walk->layout;
	struct python_frame_note *note = &walk->frame_note;
	const union python_object *frame;
	__u64 address = walk->frame;

	if (!address) {
		walk->state = walk->frames_found && !walk->has_more_interpreters ? PYTHON_DONE
										 : PYTHON_AT_THREAD;
		return PYTHON_FOUND_NOTHING;
	}
	if (address == walk->checkpoint || address % sizeof(__u64) ||
	    !(frame = python_frame_at(walk, address))) {
		walk->state = PYTHON_FAILED;
		return PYTHON_FOUND_NOTHING;
	}
	if (!(walk->steps & (walk->steps + 1)))
		walk->checkpoint = address;
	walk->steps++;
	walk->frame = python_field(frame, layout->frame_previous);
	if (layout->linkage == PYTHON_ENTRY_FRAMES &&
	    frame->bytes[layout->frame_owner] >= layout->least_entry_owner) {
		note->c_stack = address;
		return PYTHON_FOUND_ENTRY;
	}

	__u64 code = python_field(frame, layout->frame_code) & ~(__u64)PYTHON_TAG_BITS;

	walk->code_note.globals = python_field(frame, layout->frame_globals);
	note->instruction = layout->linkage == PYTHON_ALL_FROM_C
				    ? python_int_field(frame, layout->frame_instruction)
				    : (__s64)(python_field(frame, layout->frame_instruction) -
					      python_first_instruction(walk, frame, code));
	note->c_stack = layout->linkage == PYTHON_CFRAMES ? python_leave_cframe(walk) : 0;
	if (!(walk->code_id = python_code_id(walk, code))) {
		walk->state = PYTHON_FAILED;
		return PYTHON_FOUND_NOTHING;
	}
	walk->frames_found++;
	return PYTHON_FOUND_FRAME;
}
