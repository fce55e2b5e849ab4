/*      |  return address           |
 *      |  caller's fp              | <- fp
 *      |  context, or frame's type |
 *      |  function                 |    these are in a JavaScript function's frame,
 *      |  argument count           |
 *      |  bytecode                 |    and these if that runs bytecode
 *      |  offset in it             |
 *
 * Interrupted code may have no frame: builtins do without one where they can, and so do the
 * interpreter's handlers, which work in the frame of the function. Running it ahead shows that. */
#include "runtime/v8/v8.h"

#include "binary/image/image.h"
#include "runtime/common/notes.h"
#include "runtime/common/runtime_code.h"
#include "runtime/v8/v8_bytecode.h"

#include <stdio.h>

enum { TYPE_SLOT = 1, FUNCTION_SLOT, BYTECODE_SLOT = 4, OFFSET_SLOT, MOST_FRAME_TYPES = 64 };

/* How many instructions to run ahead, and how far back to look for the start of code. */
enum { OUT_OF_FUNCTION = 16, OUT_OF_BUILTIN = 512 };
enum { FOR_A_FUNCTION = 4 << 20, FOR_ANY_CODE = 16 << 10 };

enum { SMALLEST_BUILTINS = 512 << 10, MOST_BYTES = 64 << 20 };

struct v8 {
	struct runtime runtime;
	struct v8_layout layout;
	uint8_t bytecode_sizes[3 * 256];
	uint64_t builtins_start,
		builtins_end; /* in its binary's own addresses, once they are known */
	uint64_t era;
	struct v8_heap heap;
	struct v8_functions functions;
	struct v8_codes codes;
	struct v8_bytecodes bytecodes;
	struct runtime_code code;

	/* Of the latest walk. */
	struct cursor notes; /* those of the frames still to come */
	uint64_t leaf_bytecode, leaf_offset; /* what a handler has in its registers */
};

/* One frame that is being left. */
struct step {
	struct v8 *v8;
	const struct runtime_sample *sample;
	struct guided_frame *frame;
	uint64_t pc, sp, fp;
	bool is_generated; /* else it is a builtin in the binary */
};

static void attach(struct runtime *runtime, const struct loaded_binary *program)
{
	static const char sizes[] = "_ZN2v88internal11interpreter9Bytecodes14kBytecodeSizesE";
	struct v8 *v8 = (struct v8 *)runtime;
	size_t size = size_min((size_t)loaded_binary_find(&runtime->loaded, sizes).size,
			       sizeof v8->bytecode_sizes);

	(void)program;
	runtime->status =
		v8_layout_of(&runtime->loaded, &v8->layout) ? RUNTIME_READ : RUNTIME_UNKNOWN_BUILD;
	snprintf(runtime->version, sizeof runtime->version, "%u.%u", v8->layout.major,
		 v8->layout.minor);
	if (size && !loaded_binary_read(&runtime->loaded, sizes, v8->bytecode_sizes, size))
		size = 0;
	v8->heap = (struct v8_heap){ runtime, .layout = &v8->layout };
	v8->functions.heap = &v8->heap;
	v8->codes.functions = v8->bytecodes.functions = &v8->functions;
	v8->bytecodes.sizes = (struct v8_bytecode_sizes){ v8->bytecode_sizes, size / 3 };
}

static void fill_in_hint(const struct runtime *runtime, struct runtime_hint *hint)
{
	hint->v8_shared_in_function = ((const struct v8 *)runtime)->layout.shared_in_function;
}

static void forget_all(struct v8 *v8)
{
	v8_functions_forget(&v8->functions);
	v8_codes_forget(&v8->codes);
	v8_bytecodes_forget(&v8->bytecodes);
}

/* They are the only long stretch of the binary's code that has no unwind table. */
static bool is_builtin(struct v8 *v8, uint64_t offset)
{
	struct binary *binary = v8->runtime.loaded.binary;
	uint64_t address;

	if (!image_address_of(binary, offset, &address))
		return false;
	if (address >= v8->builtins_start && address < v8->builtins_end)
		return true;

	uint64_t end = image_next_function(binary, address);

	if (end == UINT64_MAX || end < SMALLEST_BUILTINS ||
	    image_next_function(binary, end - SMALLEST_BUILTINS) != end)
		return false;
	v8->builtins_start = address;
	v8->builtins_end = end;
	return true;
}

static bool read_stack(const struct step *step, uint64_t address, uint64_t *value)
{
	return stack_copy_read(step->sample->stack, address, V8_WORD, value);
}

/* 0 if the frame does not reach that far yet, or any more. */
static uint64_t slot(const struct step *step, uint64_t number)
{
	uint64_t address = step->fp - number * V8_WORD, value;

	return (!step->frame->interrupted || address >= step->sp) &&
			       read_stack(step, address, &value)
		       ? value
		       : 0;
}

static void add_frame(const struct step *step, uint32_t place)
{
	hosted_frames_add(step->sample->frames, step->frame->index, place);
}

static void add_stand_in(const struct step *step, const char *name)
{
	add_frame(step, places_add_stand_in(&step->v8->runtime.context->places, LANGUAGE_JAVASCRIPT,
					    name));
}

/* Notes and frames both come in the order of their addresses. */
static bool find_note(const struct step *step, struct v8_frame_note *found)
{
	struct cursor rest = step->v8->notes;

	for (struct note note; notes_next(&rest, &note); step->v8->notes = rest) {
		if (note.type != NOTE_V8_FRAME || note.key < step->fp)
			continue;
		found->shared = cursor_u64(&note.contents);
		found->identity = cursor_u64(&note.contents);
		return note.key == step->fp;
	}
	return false;
}

/* A handler stores the offset in the frame only before it makes a call. Both count from the tagged
 * pointer. */
static int64_t bytecode_offset(const struct step *step, uint64_t bytecode)
{
	const struct v8 *v8 = step->v8;
	uint64_t stored = slot(step, OFFSET_SLOT), start = v8->layout.bytecode_start - 1;

	if (step->frame->index == 1 && v8->leaf_bytecode == bytecode && v8->leaf_offset >= start &&
	    v8->leaf_offset <= INT32_MAX)
		return (int64_t)(v8->leaf_offset - start);
	return stored && !(uint32_t)stored ? v8_integer(stored) - (int64_t)start : -1;
}

static struct v8_code *find_code(const struct step *step, uint64_t reach)
{
	return step->is_generated ? v8_codes_find(&step->v8->codes,
						  step->pc - !step->frame->interrupted, reach)
				  : NULL;
}

static uint32_t optimized_place(const struct step *step, struct v8_code *code)
{
	return v8_codes_place(&step->v8->codes, code, step->pc, !step->frame->interrupted);
}

static void add_function_frame(const struct step *step)
{
	struct v8_frame_note note;
	struct v8_frame frame = { slot(step, FUNCTION_SLOT), slot(step, BYTECODE_SLOT),
				  .note = find_note(step, &note) ? &note : NULL };
	struct v8_code *code = find_code(step, FOR_A_FUNCTION);

	if (code && code->kind == V8_OPTIMIZED && frame.note && code->shared != note.shared) {
		v8_code_doubt(code);
		code = find_code(step, FOR_A_FUNCTION);
	}
	if (code && code->kind == V8_OPTIMIZED) {
		add_frame(step, frame.note && code->shared != note.shared
					? PLACE_CUT
					: optimized_place(step, code));
		return;
	}
	if (step->frame->interrupted && !frame.bytecode)
		return; /* the function has not begun */
	frame.baseline = code && code->kind == V8_BASELINE ? code : NULL;
	frame.offset = frame.baseline
			       ? (int64_t)(step->pc - !step->frame->interrupted - code->start)
			       : bytecode_offset(step, frame.bytecode);
	add_frame(step, v8_bytecodes_place(&step->v8->bytecodes, &frame));
}

/* For code whose frame does not say what it is. */
static void add_by_code(const struct step *step, struct v8_code *code)
{
	if (code && code->kind == V8_OPTIMIZED)
		add_frame(step, optimized_place(step, code));
	else if (step->is_generated)
		add_stand_in(step, code && code->kind == V8_REGEXP ? "(RegExp)" : "(V8 stub)");
}

static bool leave_by_fp(const struct step *step)
{
	struct caller *caller = &step->frame->caller;
	uint64_t type = slot(step, TYPE_SLOT);

	*caller = (struct caller){ .sp = step->fp + 2 * V8_WORD, .is_past_record = true };
	if (!read_stack(step, step->fp, &caller->fp) ||
	    !read_stack(step, step->fp + V8_WORD, &caller->pc))
		return false;
	if (v8_is_pointer(type) && v8_is_pointer(slot(step, FUNCTION_SLOT)))
		add_function_frame(step);
	else if (type == step->v8->layout.wasm_frame << 1)
		add_stand_in(step, "(WebAssembly)");
	else if (type < MOST_FRAME_TYPES << 1 || step->frame->interrupted)
		add_by_code(step, find_code(step, FOR_ANY_CODE));
	else
		return false;
	return true;
}

static void keep_interpreter_registers(const struct step *step)
{
	const struct registers *registers = step->frame->registers;
	bool is_x86 = step->v8->runtime.arch->elf_machine == EM_X86_64;

	step->v8->leaf_bytecode = registers->values[is_x86 ? 12 : 20];
	step->v8->leaf_offset = registers->values[is_x86 ? 9 : 19];
}

/* Baseline code has a builtin make its frame. */
static bool is_before_baseline_frame(const struct step *step, const struct v8_code *code)
{
	struct cursor table = code ? code->positions : (struct cursor){ 0 };

	return code && code->kind == V8_BASELINE && step->pc - code->start < cursor_uleb(&table);
}

static bool leave_interrupted(const struct step *step)
{
	struct v8 *v8 = step->v8;
	struct caller *caller = &step->frame->caller;
	struct v8_code *code = find_code(step, FOR_ANY_CODE);
	bool is_function = code && code->kind >= V8_BASELINE;
	struct ahead ahead;

	runtime_code_run(&v8->code, &v8->runtime, (struct memory_span){ 0 }, step->sample,
			 step->frame,
			 (struct run_limits){ .instructions = is_function ? OUT_OF_FUNCTION
									  : OUT_OF_BUILTIN },
			 &ahead);

	bool is_frameless = ahead.outcome == AHEAD_CALLS ? is_before_baseline_frame(step, code)
			    : ahead.outcome == AHEAD_JUMPS_AWAY ? !step->is_generated
								: ahead.outcome != AHEAD_UNCLEAR;

	if (ahead.outcome == AHEAD_UNCLEAR && !step->is_generated)
		return false;
	if (ahead.has_left_frame || !is_frameless)
		return leave_by_fp(step);
	add_by_code(step, code);
	keep_interpreter_registers(step);

	uint64_t fp = ahead.registers.values[ahead.arch->fp];

	if (ahead.outcome != AHEAD_MAKES_FRAME) {
		caller->fp = fp;
		return ahead_frameless_return(&ahead, &caller->pc, &caller->sp);
	}
	*caller = (struct caller){ .sp = fp + 2 * V8_WORD, .is_past_record = true };
	return ahead_read(&ahead, fp, &caller->fp) && ahead_read(&ahead, fp + V8_WORD, &caller->pc);
}

static enum guidance leave_frame(struct runtime *runtime, const struct runtime_sample *sample,
				 struct code_site site, struct guided_frame *frame)
{
	struct v8 *v8 = (struct v8 *)runtime;
	const struct registers *registers = frame->registers;
	const struct step step = { v8,
				   sample,
				   frame,
				   registers->pc,
				   registers->values[runtime->arch->sp],
				   registers->values[runtime->arch->fp],
				   binary_is_a_runtimes(site.binary) };

	if (!step.is_generated &&
	    !(site.binary == runtime->loaded.binary && is_builtin(v8, site.offset)))
		return GUIDE_PASSES;
	if (v8->era != runtime->context->era &&
	    v8->functions.bytes + v8->codes.bytes + v8->bytecodes.bytes > MOST_BYTES)
		forget_all(v8);
	v8->era = runtime->context->era;
	if (!register_is_known(registers, runtime->arch->fp))
		return GUIDE_CUTS;
	return (frame->interrupted ? leave_interrupted(&step) : leave_by_fp(&step)) ? GUIDE_STEPS
										    : GUIDE_CUTS;
}

static void start_sample(struct runtime *runtime, const struct runtime_sample *sample)
{
	struct v8 *v8 = (struct v8 *)runtime;

	v8->notes = sample->notes;
	v8->leaf_bytecode = 0;
}

static void detach(struct runtime *runtime)
{
	struct v8 *v8 = (struct v8 *)runtime;

	forget_all(v8);
	map_free(&v8->heap.type_by_map);
	runtime_code_free(&v8->code);
}

const struct runtime_type v8_type = {
	.mark = "v8dbg_SmiTag",
	.size = sizeof(struct v8),
	.attach = attach,
	.fill_in_hint = fill_in_hint,
	.start_sample = start_sample,
	.leave_frame = leave_frame,
	.detach = detach,
};
