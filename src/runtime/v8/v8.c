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
#include "runtime/common/known_frames.h"
#include "runtime/common/notes.h"
#include "runtime/common/runtime_code.h"
#include "runtime/v8/v8_bytecode.h"

#include <stdio.h>

enum { TYPE_SLOT = 1, FUNCTION_SLOT, BYTECODE_SLOT = 4, OFFSET_SLOT, MOST_FRAME_TYPES = 64 };

/* How many instructions to run ahead, and how far back to look for the start of code. */
enum { OUT_OF_FUNCTION = 16, OUT_OF_BUILTIN = 512 };
enum { FOR_A_FUNCTION = 4 << 20, FOR_ANY_CODE = 16 << 10 };

enum { SMALLEST_BUILTINS = 512 << 10, LARGEST_BUILTINS = 4 << 20, MOST_BYTES = 64 << 20 };

enum frame_state { HAS_FRAME, HAS_NONE, VARIES /* so it is run ahead each time */ };

struct v8 {
	struct runtime runtime;
	struct v8_layout layout;
	struct memory_span builtins; /* at its binary's own addresses, once they have been met */
	bool is_stripped;
	uint64_t era;
	struct v8_heap heap;
	struct v8_functions functions;
	struct v8_codes codes;
	struct v8_bytecodes bytecodes;
	struct runtime_code code;
	struct known_frames known;
	struct map frame_state; /* by the pc and, in generated code, the number of its code */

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
	bool is_generated;
	struct memory_span builtins; /* if it is one of those */
};

static void attach(struct runtime *runtime, const struct loaded_binary *program)
{
	struct v8 *v8 = (struct v8 *)runtime;

	(void)program;
	runtime->status =
		v8_layout_of(&runtime->loaded, &v8->layout) ? RUNTIME_READ : RUNTIME_UNKNOWN_BUILD;
	snprintf(runtime->version, sizeof runtime->version, "%u.%u", v8->layout.major,
		 v8->layout.minor);
	v8->is_stripped = !elf_file_has_section(runtime->loaded.exports.file, ".symtab");
	v8->heap = (struct v8_heap){ runtime, .layout = &v8->layout };
	v8->functions.heap = &v8->heap;
	v8->codes.functions = v8->bytecodes.functions = &v8->functions;
}

static void fill_in_hint(const struct runtime *runtime, struct runtime_hint *hint)
{
	hint->v8 = ((const struct v8 *)runtime)->layout.hint;
}

static void forget_all(struct v8 *v8)
{
	v8_functions_forget(&v8->functions);
	v8_codes_forget(&v8->codes);
	v8_bytecodes_forget(&v8->bytecodes);
	map_free(&v8->frame_state);
}

/* They are the only long stretch between two of the binary's functions that has no unwind table. */
static void look_for_builtins(struct v8 *v8, uint64_t address)
{
	struct binary *binary = v8->runtime.loaded.binary;
	uint64_t end = image_next_function(binary, address), size = SMALLEST_BUILTINS;

	if (end == UINT64_MAX || end < LARGEST_BUILTINS || end == image_next_function(binary, 0) ||
	    image_next_function(binary, end - size) != end)
		return;
	for (uint64_t more = LARGEST_BUILTINS / 2; more; more /= 2)
		if (size + more < LARGEST_BUILTINS &&
		    image_next_function(binary, end - size - more) == end)
			size += more;

	const struct image *image = image_of(binary);
	struct cursor bytes = segments_bytes(&image->segments, image->code, end - size, size);

	v8->builtins = (struct memory_span){ end - size, bytes.at, bytes.left };
}

/* Where the process has them, or nothing if `pc` is not among them. V8 may map them twice. */
static struct memory_span builtins_around(struct v8 *v8, struct code_site site, uint64_t pc)
{
	uint64_t address;

	if (site.binary != v8->runtime.loaded.binary ||
	    !image_address_of(v8->runtime.loaded.binary, site.offset, &address))
		return (struct memory_span){ 0 };
	if (!memory_span_holds(&v8->builtins, address, 1))
		look_for_builtins(v8, address);

	struct memory_span builtins = v8->builtins;

	builtins.start += pc - address;
	return memory_span_holds(&builtins, pc, 1) ? builtins : (struct memory_span){ 0 };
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
static bool find_note(struct v8 *v8, uint64_t fp, struct v8_frame_note *found)
{
	struct cursor rest = v8->notes;

	for (struct note note; notes_next(&rest, &note); v8->notes = rest) {
		if (note.type != NOTE_V8_FRAME || note.key < fp)
			continue;
		found->shared = cursor_u64(&note.contents);
		found->identity = cursor_u64(&note.contents);
		return note.key == fp;
	}
	return false;
}

static bool is_under_handler(const struct step *step)
{
	return step->frame->index == 1 && step->v8->leaf_bytecode;
}

/* A handler stores the offset in the frame only before it makes a call. Both count from the tagged
 * pointer. */
static int64_t bytecode_offset(const struct step *step, uint64_t bytecode)
{
	const struct v8 *v8 = step->v8;
	uint64_t stored = slot(step, OFFSET_SLOT), start = v8->layout.bytecode_start - 1;

	if (is_under_handler(step) && v8->leaf_bytecode == bytecode && v8->leaf_offset >= start &&
	    v8->leaf_offset <= INT32_MAX)
		return (int64_t)(v8->leaf_offset - start);
	return stored && !(uint32_t)stored ? v8_integer(stored) - (int64_t)start : -1;
}

static struct v8_code *find_code(const struct step *step, uint64_t reach, enum freshness freshness)
{
	return step->is_generated
		       ? v8_codes_find(&step->v8->codes, step->pc - !step->frame->interrupted,
				       reach, freshness)
		       : NULL;
}

static uint32_t optimized_place(const struct step *step, struct v8_code *code)
{
	return v8_codes_place(&step->v8->codes, code, step->pc, !step->frame->interrupted);
}

static uint64_t check_of(const struct v8_frame_note *note)
{
	return note->shared ^ hash_mix(note->identity);
}

/* All interpreted frames have one pc. */
static uint64_t interpreted_key(uint64_t pc, uint64_t stored_offset)
{
	return pc ^ stored_offset << 16;
}

/* Code that was first seen after the sample may have taken the place of the code that ran. Without
 * a note, only the frame's function object can vouch for it. */
static bool may_be_another(const struct step *step, const struct v8_code *code)
{
	struct v8 *v8 = step->v8;
	uint64_t object = slot(step, FUNCTION_SLOT);

	return v8_functions_may_mistake(&v8->functions, object, &code->function, code->read_in) ||
	       (!runtime_predates_batch(v8->runtime.context, code->read_in) &&
		!v8_functions_vouch(&v8->functions, object, &code->function) &&
		!v8->runtime.has_ended);
}

static uint32_t place_in_optimized(const struct step *step, struct v8_code *code,
				   const struct v8_frame_note *note)
{
	if (!note && may_be_another(step, code))
		return PLACE_CUT;
	if (note && !v8_function_is(&code->function, note)) {
		v8_code_doubt(code);
		code = find_code(step, FOR_A_FUNCTION, IN_THIS_ERA);
	}
	return code && code->kind == V8_OPTIMIZED &&
			       (!note || v8_function_is(&code->function, note))
		       ? optimized_place(step, code)
		       : PLACE_CUT;
}

static void add_function_frame(const struct step *step)
{
	bool is_interrupted = step->frame->interrupted;
	struct v8_frame_note note;
	struct v8_frame frame = { slot(step, FUNCTION_SLOT), slot(step, BYTECODE_SLOT),
				  .note = find_note(step->v8, step->fp, &note) ? &note : NULL };
	struct v8_code *code = find_code(step, FOR_A_FUNCTION,
					 frame.note && !is_interrupted ? IN_THIS_AGE : IN_THIS_ERA);
	struct known_frame known = { step->pc, .check = frame.note ? check_of(&note) : 0 };

	if (code && code->kind == V8_OPTIMIZED) {
		known.place = place_in_optimized(step, code, frame.note);
	} else if (is_interrupted && !frame.bytecode) {
		return; /* the function has not begun */
	} else if (code && code->kind == V8_BASELINE) {
		frame.baseline = code;
		frame.offset = (int64_t)(step->pc - !is_interrupted - code->start);
		known.place = v8_bytecodes_place(&step->v8->bytecodes, &frame);
	} else {
		frame.offset = bytecode_offset(step, frame.bytecode);
		known.place = v8_bytecodes_place(&step->v8->bytecodes, &frame);
		known.key = interpreted_key(step->pc, slot(step, OFFSET_SLOT));
		known.check ^= frame.bytecode;
	}
	add_frame(step, known.place);
	if (frame.note && !is_interrupted && known.place != PLACE_CUT && !is_under_handler(step))
		known_frames_add(&step->v8->known, known);
}

/* For code whose frame does not say what it is. */
static void add_by_code(const struct step *step, struct v8_code *code)
{
	if (code && code->kind == V8_OPTIMIZED)
		add_frame(step, v8_functions_may_mistake(&step->v8->functions, 0, &code->function,
							 code->read_in)
					? PLACE_CUT
					: optimized_place(step, code));
	else if (step->is_generated)
		add_stand_in(step, code && code->kind == V8_REGEXP ? "(RegExp)" : "(V8 stub)");
	else if (step->v8->is_stripped)
		add_stand_in(step, "(V8 builtin)");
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
		add_by_code(step, find_code(step, FOR_ANY_CODE, IN_THIS_ERA));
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

/* For code that has pushed nothing. */
static bool leave_untouched(const struct step *step)
{
	const struct arch *arch = step->v8->runtime.arch;
	const struct registers *registers = step->frame->registers;
	struct caller *caller = &step->frame->caller;

	*caller = (struct caller){ .sp = step->sp, .fp = step->fp };
	if (arch_has_link_register(arch)) {
		caller->pc = registers->values[arch->link];
		return register_is_known(registers, arch->link);
	}
	caller->sp += V8_WORD;
	return read_stack(step, step->sp, &caller->pc);
}

/* A tail call may move the return address in a way that is not followed. But until it does, that is
 * where it was, and all else that such code has on the stack is no code's address. */
static bool leave_frameless(const struct step *step, const struct ahead *ahead)
{
	struct caller *caller = &step->frame->caller;
	uint64_t fp = ahead->registers.values[ahead->arch->fp];

	*caller = (struct caller){ .sp = fp + 2 * V8_WORD, .fp = fp };
	caller->is_past_record = ahead->outcome == AHEAD_MAKES_FRAME;
	return (caller->is_past_record ? ahead_read(ahead, fp, &caller->fp) &&
						 ahead_read(ahead, fp + V8_WORD, &caller->pc)
				       : ahead_frameless_return(ahead, &caller->pc, &caller->sp)) ||
	       leave_untouched(step);
}

/* The few calls that need no frame, such as that of the write barrier, are soon followed by a
 * return. In a function, a jump to an address in a register is that of a switch. */
static bool has_frame(const struct step *step, const struct v8_code *code,
		      const struct ahead *ahead)
{
	if (ahead->has_left_frame || ahead->outcome == AHEAD_UNCLEAR)
		return true;
	if (ahead->outcome == AHEAD_CALLS)
		return !is_before_baseline_frame(step, code);
	return ahead->outcome == AHEAD_JUMPS_AWAY &&
	       (step->is_generated || !step->frame->interrupted);
}

static enum frame_state state_shown_by(const struct step *step, struct caller found)
{
	bool is_untouched = leave_untouched(step) && step->frame->caller.pc == found.pc &&
			    step->frame->caller.fp == found.fp && step->builtins.size;

	step->frame->caller = found;
	return is_untouched ? HAS_NONE : VARIES;
}

/* For interrupted code, and for a builtin at a call. */
static bool leave_unsure(const struct step *step)
{
	struct v8 *v8 = step->v8;
	bool is_interrupted = step->frame->interrupted;
	struct v8_code *code = find_code(step, FOR_ANY_CODE, IN_THIS_ERA);
	uint32_t owner =
		(code ? (uint32_t)(code - v8->codes.all.items + 1) : 0) << 1 | is_interrupted;
	uint32_t state = map_get(&v8->frame_state, step->pc, owner);
	struct run_limits limits = { .instructions = code && code->kind >= V8_BASELINE
							     ? OUT_OF_FUNCTION
							     : OUT_OF_BUILTIN };
	struct ahead ahead;

	if (state == HAS_FRAME)
		return leave_by_fp(step);
	if (state != HAS_NONE) {
		runtime_code_run(&v8->code, &v8->runtime, step->builtins, step->sample, step->frame,
				 limits, &ahead);
		if (ahead.outcome == AHEAD_UNCLEAR && is_interrupted && !step->is_generated)
			return false;
	}
	if (state != HAS_NONE && has_frame(step, code, &ahead)) {
		if (code || step->builtins.size)
			*map_slot(&v8->frame_state, step->pc, owner) = HAS_FRAME;
		return leave_by_fp(step);
	}
	add_by_code(step, code);
	if (is_interrupted)
		keep_interpreter_registers(step);
	if (state == HAS_NONE)
		return leave_untouched(step);
	if (!leave_frameless(step, &ahead))
		return false;
	*map_slot(&v8->frame_state, step->pc, owner) = state_shown_by(step, step->frame->caller);
	return true;
}

/* NULL if the frame of that caller is not known. */
static const struct known_frame *look_up_caller(struct v8 *v8, struct word_reader *stack,
						uint64_t pc, uint64_t fp)
{
	struct v8_frame_note note;
	uint64_t bytecode, offset;

	if (!find_note(v8, fp, &note))
		return NULL;

	const struct known_frame *known = known_frames_find(&v8->known, pc, check_of(&note));

	if (known || !word_reader_read(stack, fp - OFFSET_SLOT * V8_WORD, &offset) ||
	    !word_reader_read(stack, fp - BYTECODE_SLOT * V8_WORD, &bytecode))
		return known;
	return known_frames_find(&v8->known, interpreted_key(pc, offset),
				 check_of(&note) ^ bytecode);
}

static void pass_known_frames(const struct step *step)
{
	struct guided_frame *frame = step->frame;
	struct word_reader stack = { step->sample->stack, .word_size = V8_WORD };

	while (guided_frame_has_room(frame) && (frame->index || !step->v8->leaf_bytecode)) {
		uint64_t fp = frame->caller.fp;
		const struct known_frame *known = look_up_caller(
			step->v8, &stack, frame->caller.pc & frame->address_mask, fp);
		struct caller next = { .sp = fp + 2 * V8_WORD, .is_past_record = true };

		if (!known || next.sp <= frame->caller.sp ||
		    !word_reader_read(&stack, fp, &next.fp) ||
		    !word_reader_read(&stack, fp + V8_WORD, &next.pc))
			return;
		guided_frame_enter(frame, next);
		add_frame(step, known->place);
	}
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
				   binary_is_a_runtimes(site.binary),
				   builtins_around(v8, site, registers->pc - !frame->interrupted) };

	if (!step.is_generated && !step.builtins.size)
		return GUIDE_PASSES;
	if (v8->era != runtime->context->era &&
	    v8->functions.bytes + v8->codes.bytes + v8->bytecodes.bytes +
			    v8->frame_state.capacity * sizeof(struct map_slot) >
		    MOST_BYTES)
		forget_all(v8);
	v8->era = runtime->context->era;
	v8->known.generation = runtime->context->age;
	if (!register_is_known(registers, runtime->arch->fp))
		return GUIDE_CUTS;
	if (!(frame->interrupted || !step.is_generated ? leave_unsure(&step) : leave_by_fp(&step)))
		return GUIDE_CUTS;
	pass_known_frames(&step);
	return GUIDE_STEPS;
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
	free(v8->known.all);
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
