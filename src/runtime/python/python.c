#include "runtime/python/python.h"

#include "runtime/common/notes.h"
#include "runtime/python/python_codes.h"
#include "runtime/python/python_layout.h"
#include "runtime/python/python_loop.h"

#include <stdio.h>

#define EVAL_LOOP "_PyEval_EvalFrameDefault"

struct noted_frame {
	uint32_t place; /* 0 if it is not shown */
	uint64_t c_stack;
};

struct python {
	struct runtime runtime;
	struct python_version version;
	struct python_layout layout;
	struct export loop, cold_loop; /* the second is only for PYTHON_ALL_FROM_C */
	struct export checks[2]; /* which the loop calls while it has no frame */
	struct python_scopes scopes; /* only for that too */
	ARRAY(struct noted_frame) frames;
};

static bool holds(struct export function, uint64_t address)
{
	return address - function.address < function.size;
}

/* A program that uses a library's variable may have its own copy, which is then the one in use. */
static uint64_t variable(const struct runtime *runtime, const struct loaded_binary *program,
			 const char *name)
{
	uint64_t copy = loaded_binary_find(program, name).address;

	return copy ? copy : loaded_binary_find(&runtime->loaded, name).address;
}

static void prepare_for_cframes(struct python *python)
{
	const struct python_loop *loop =
		python_loop_of(&python->runtime.loaded, python->loop, true);

	python->layout.prologue = loop->prologue.address + python->runtime.loaded.bias;
	python->layout.prologue_size = (uint16_t)loop->prologue.size;
	python->layout.loop_frame_size = loop->frame_size;
}

static void prepare_for_counting(struct python *python, const struct loaded_binary *program)
{
	static const char *const types[PYTHON_TYPE_COUNT] = {
		"PyFunction_Type",     "PyCode_Type",	     "PyCell_Type",
		"PyStaticMethod_Type", "PyClassMethod_Type", "PyProperty_Type"
	};
	const struct loaded_binary *loaded = &python->runtime.loaded;

	python->scopes.minor_version = python->version.minor;
	for (size_t i = 0; i < COUNT_OF(types); i++)
		python->scopes.types[i] = variable(&python->runtime, program, types[i]);
	python->cold_loop = python_loop_of(loaded, python->loop, false)->cold_part;
	python->cold_loop.address += loaded->bias;
	python->checks[0] = loaded_binary_find(loaded, "_Py_CheckRecursiveCall");
	python->checks[1] = loaded_binary_find(loaded, "_Py_CheckFunctionResult");
}

static void attach(struct runtime *runtime, const struct loaded_binary *program)
{
	struct python *python = (struct python *)runtime;
	const struct python_version *version = &python->version;
	bool is_known = python_layout_of(&runtime->loaded, &python->version, &python->layout);

	if (version->major)
		snprintf(runtime->version, sizeof runtime->version, "%u.%u%s", version->major,
			 version->minor, version->is_free_threaded ? "t" : "");
	else
		strcpy(runtime->version, "before 3.9");
	runtime->status = !is_known ? RUNTIME_UNKNOWN_BUILD
			  : !runtime->context->hints && !runtime->context->stops_threads
				  ? RUNTIME_NEEDS_BPF
				  : RUNTIME_READ;
	if (runtime->status != RUNTIME_READ)
		return;
	python->layout.interpreters += variable(runtime, program, "_PyRuntime");
	python->layout.code_type = variable(runtime, program, "PyCode_Type");
	python->loop = loaded_binary_find(&runtime->loaded, EVAL_LOOP);
	if (python->layout.has_cframes)
		prepare_for_cframes(python);
	if (python->layout.linkage == PYTHON_ALL_FROM_C)
		prepare_for_counting(python, program);
}

static void fill_in_hint(const struct runtime *runtime, struct runtime_hint *hint)
{
	hint->python = ((const struct python *)runtime)->layout;
}

/* Returns whether they go up to the thread's first frame. */
static bool read_notes(struct python *python, const struct runtime_sample *sample)
{
	const struct python_reader reader = { sample->pid, python->version.minor, &python->layout,
					      python->scopes.minor_version ? &python->scopes
									   : NULL };
	struct cursor notes = sample->notes;

	python->frames.count = 0;
	for (struct note note; notes_next(&notes, &note);) {
		if (note.type == NOTE_PYTHON_END)
			return true;
		if (note.type != NOTE_PYTHON_FRAME)
			continue;

		struct noted_frame frame = { .c_stack = cursor_u64(&note.contents) };

		if (note.key)
			frame.place = python_codes_place(python->runtime.context, &reader, note.key,
							 (int64_t)cursor_u64(&note.contents));
		array_push(&python->frames, frame);
	}
	return false;
}

/* The first native frame from that one on that is the loop's, or their count. */
static size_t next_loop(const struct python *python, const struct native_stack *native,
			size_t index)
{
	while (index < native->count && !holds(python->loop, native->addresses[index]) &&
	       !holds(python->cold_loop, native->addresses[index]))
		index++;
	return index;
}

static void cut_at_loop(const struct python *python, const struct runtime_sample *sample,
			const struct native_stack *native, size_t from)
{
	size_t host = next_loop(python, native, from);

	if (host < native->count)
		hosted_frames_add(sample->frames, host, PLACE_CUT);
}

static size_t frame_holding(const struct native_stack *native, size_t from, uint64_t address)
{
	for (size_t i = from; i + 1 < native->count; i++)
		if (address >= native->stack_pointers[i] && address < native->stack_pointers[i + 1])
			return i;
	return native->count;
}

/* Each run of frames ends with an address in its host. The runs of different interpreters can be in
 * any order. */
static void place_by_address(const struct python *python, const struct runtime_sample *sample,
			     const struct native_stack *native, bool is_complete)
{
	const struct noted_frame *run = python->frames.items;
	size_t next = 0;
	bool has_unplaced = false;

	array_for_each (frame, &python->frames) {
		has_unplaced |= frame->place;
		if (!frame->c_stack)
			continue;

		size_t host = frame_holding(native, next, frame->c_stack);

		if (host == native->count && has_unplaced)
			host = frame_holding(native, 0, frame->c_stack);
		if (host == native->count && has_unplaced)
			break;
		for (; run <= frame; run++)
			if (run->place)
				hosted_frames_add(sample->frames, host, run->place);
		next = has_unplaced ? host + 1 : next;
		has_unplaced = false;
	}
	/* Without a single frame, only the innermost loop can be just starting. */
	if (has_unplaced || !is_complete || !next)
		cut_at_loop(python, sample, native,
			    next || has_unplaced || !is_complete ? next : 1);
}

/* Each frame has a loop of its own. But for a few instructions at either end, the innermost loop
 * has no frame, and only the counts can show that. */
static void place_by_count(const struct python *python, const struct runtime_sample *sample,
			   const struct native_stack *native, bool is_complete)
{
	size_t host = next_loop(python, native, 0), loops = 0, frames = python->frames.count;
	bool may_lack_frame =
		host == 0 || (host == 1 && (holds(python->checks[0], *native->addresses) ||
					    holds(python->checks[1], *native->addresses)));
	bool are_counted = is_complete && native->is_whole;

	for (size_t i = host; i < native->count; i = next_loop(python, native, i + 1))
		loops++;
	if ((are_counted && frames > loops) || (!frames && !may_lack_frame) ||
	    (may_lack_frame && !(are_counted && loops - frames <= 1))) {
		cut_at_loop(python, sample, native, 0);
		return;
	}
	if (may_lack_frame && loops > frames)
		host = next_loop(python, native, host + 1);
	for (size_t i = 0; i < frames && host < native->count; i++) {
		hosted_frames_add(sample->frames, host, python->frames.items[i].place);
		host = next_loop(python, native, host + 1);
	}
	if (!is_complete)
		cut_at_loop(python, sample, native, host);
}

static void place_frames(struct runtime *runtime, const struct runtime_sample *sample,
			 const struct native_stack *native)
{
	struct python *python = (struct python *)runtime;
	bool is_complete = read_notes(python, sample);

	if (python->layout.linkage == PYTHON_ALL_FROM_C)
		place_by_count(python, sample, native, is_complete);
	else
		place_by_address(python, sample, native, is_complete);
}

static void detach(struct runtime *runtime)
{
	struct python *python = (struct python *)runtime;

	python_scopes_free(&python->scopes);
	array_free(&python->frames);
}

const struct runtime_type python_type = {
	.mark = EVAL_LOOP,
	.size = sizeof(struct python),
	.attach = attach,
	.fill_in_hint = fill_in_hint,
	.place_frames = place_frames,
	.detach = detach,
};
