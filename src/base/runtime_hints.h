/* What the recorder tells BPF about a process's runtime, and the notes that BPF takes in return. */
#pragma once

#include <linux/types.h>

enum python_text { PYTHON_NAME, PYTHON_FILE, PYTHON_LINES, PYTHON_TEXT_COUNT };

/* Of a string's state, after `string_kind_shift`. A compact one has its characters after it. */
enum {
	PYTHON_WIDTH_BITS = 7,
	PYTHON_IS_COMPACT = 8,
	PYTHON_KIND_BITS = 31,
	PYTHON_ASCII_KIND = 16 | PYTHON_IS_COMPACT | 1,
};

/* How a frame shows that C called it, and so which native frame runs it. */
enum python_linkage {
	PYTHON_ALL_FROM_C, /* 3.9 and 3.10: each has a native frame of its own */
	PYTHON_CFRAMES, /* 3.11: a second chain, on the C stack, points to such frames' callers */
	PYTHON_ENTRY_FRAMES, /* a dummy frame on the C stack comes after it */
};

/* Where CPython keeps what a walk needs. An offset of 0 for an optional field means that there is
 * none. */
struct python_layout {
	__u64 interpreters; /* the address of the head of their list; 0 if this is not Python */
	__u64 code_type;
	/* With cframes: where the loop has its native frame, but may not have filled in its cframe.
	 */
	__u64 prologue;
	__u16 prologue_size, loop_frame_size;
	__u16 next_interpreter, first_thread;
	__u8 next_thread, thread_id, thread_frame;
	__u8 linkage, has_cframes, cframe_frame, cframe_previous;
	__u8 frame_size, frame_previous, frame_code, frame_instruction, frame_tlbc_index;
	__u8 frame_globals, frame_owner, least_entry_owner;
	__u8 code_size, code_class, code_first_line, code_texts[PYTHON_TEXT_COUNT], code_tlbc;
	__u8 code_instructions, code_version;
	__u8 string_length, string_state, string_kind_shift, ascii_size, compact_size;
	__u8 bytes_size, bytes_data;
};

struct v8_hint {
	__u32 shared_in_function; /* 0 if this is not V8 */
	__u32 script_in_shared, number_in_shared;
};

struct runtime_hint {
	struct python_layout python;
	struct v8_hint v8;
	__u32 is_read_later; /* its names are, by the recorder, which needs the process to be there
			      */
};

enum { RUNTIME_HINT_BITS = 8, RUNTIME_HINT_WAYS = 4, PROGRAM_BITS = 16, YOUNG_PROGRAMS = 256 };

struct runtime_hints {
	__u64 images[1 << RUNTIME_HINT_BITS][RUNTIME_HINT_WAYS];
	struct runtime_hint by_image[1 << RUNTIME_HINT_BITS][RUNTIME_HINT_WAYS];
	/* BPF wakes the recorder at a program's first samples, in case it has a runtime. */
	struct young_program {
		__u16 program, samples;
	} programs[YOUNG_PROGRAMS];
	__u64 resends; /* when this changes, BPF describes each code object anew */
};

/* Stands for a program as it is loaded, so a forked process has its parent's. The lowest bits are
 * the same wherever the program is loaded. */
static inline __u64 image_key(__u64 start_stack, __u64 start_code, __u64 end_code)
{
	const __u64 odd = 0x9e3779b97f4a7c15;

	return ((start_stack * odd + start_code) * odd >> PROGRAM_BITS << PROGRAM_BITS) |
	       (end_code - start_code) * odd >> (64 - PROGRAM_BITS);
}

static inline __u64 image_set(__u64 image)
{
	return image >> (64 - RUNTIME_HINT_BITS);
}

enum note_type {
	/* About one sample. */
	NOTE_PYTHON_FRAME, /* the key is its code's id, or 0 for an entry frame */
	NOTE_PYTHON_END, /* all frames were read; it has no contents */
	NOTE_V8_FRAME, /* the key is its frame pointer */
	/* Sent once, for all later samples. The key is the code's id. */
	NOTE_FIRST_LASTING,
	NOTE_PYTHON_CODE = NOTE_FIRST_LASTING,
	NOTE_PYTHON_TEXT, /* and one more for each enum python_text: the start of that object */
};

/* Its contents follow, padded to 8 bytes. */
struct note_header {
	__u64 key;
	__u32 size;
	__u16 unused, type;
};

struct python_frame_note {
	__u64 c_stack; /* an address in the native frame that runs it and its callees, or 0 */
	__s64 instruction; /* as the frame counts them; if that is by address, in bytes */
};

struct python_code_note {
	__u64 texts[PYTHON_TEXT_COUNT];
	__s64 first_line;
	__u64 address, globals;
};

/* A function object is often young, and moves or dies within milliseconds. */
struct v8_frame_note {
	__u64 shared; /* its SharedFunctionInfo */
	__u64 identity;
};

enum { V8_SHARED_WORDS = 8, V8_ID_IN_SCRIPT = 64 };

/* A dead function's address soon goes to another. But no two scripts have one id, and no two
 * functions in a script have one number. */
static inline __u64 v8_identity(const struct v8_hint *hint, const __u32 *shared, __u64 script_id)
{
	return (script_id >> 32 << 32) | shared[hint->number_in_shared / 4 % (2 * V8_SHARED_WORDS)];
}
