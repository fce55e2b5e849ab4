/*      an interpreted frame                    a compiled one, which may use fp for anything
 *
 *      |  return address  |                    |  return address  |
 *      |  caller's fp     | <- fp              |  caller's fp     |
 *      |  caller's sp     |                    |  ...             |
 *      |  ...             |                    |                  | <- sp, frame_size lower
 *      |  Method          |
 *      |  ...             |
 *      |  bytecode        |
 *
 * An interrupted frame may be half made or half gone. Running its code ahead shows that. */
#include "runtime/hotspot/hotspot.h"

#include "runtime/common/known_frames.h"
#include "runtime/common/runtime_code.h"
#include "runtime/hotspot/scopes.h"
#include "runtime/hotspot/stubs.h"

#include <inttypes.h>
#include <stdio.h>

enum { WORD = 8, SENDER_SP_SLOT = 1, LAST_SP_SLOT = 2, METHOD_SLOT = 3 };

enum { MOST_KNOWN_PLACES = 1 << 20, LARGEST_STUB_FRAME = 8192 };

/* How many instructions to run ahead. */
enum { OUT_OF_EPILOGUE = 10, OUT_OF_ENTRY = 64, OUT_OF_STUB = 256 };

/* Where the interpreter keeps things. Registers go by their DWARF numbers. */
struct convention {
	uint8_t method, sender_sp, bytecode, throwing_pc;
	uint8_t bytecode_slot;
};

struct hotspot {
	struct runtime runtime;
	struct vm_layout layout;
	struct convention convention;
	bool has_started;
	uint64_t era, age;
	struct code_cache cache;
	struct methods methods;
	struct stubs stubs;
	struct runtime_code code;
	struct known_frames known;
	struct map place_by_address; /* and by its blob's number, or its method's function */
};

/* One frame that is being left. */
struct step {
	struct hotspot *jvm;
	const struct runtime_sample *sample;
	struct guided_frame *frame;
	uint64_t pc, sp, fp;
};

static void attach(struct runtime *runtime, const struct loaded_binary *program)
{
	struct hotspot *jvm = (struct hotspot *)runtime;

	(void)program;
	runtime->status = RUNTIME_READ;
	*runtime->version = '\0';
	jvm->cache = (struct code_cache){ runtime, .layout = &jvm->layout };
	jvm->methods = (struct methods){ runtime, .layout = &jvm->layout };
	jvm->stubs = (struct stubs){ runtime, .layout = &jvm->layout };
}

static struct convention convention_of(const struct hotspot *jvm)
{
	if (jvm->runtime.arch->elf_machine == EM_X86_64)
		return (struct convention){ 3, 13, 13, 1, 8 };
	return (struct convention){ 12, jvm->layout.major_version < 20 ? 13 : 19, 22, 3, 9 };
}

/* The first generated code runs before there is an interpreter. Until that has run, it may be
 * unfinished. */
static bool start(struct hotspot *jvm)
{
	struct runtime *runtime = &jvm->runtime;

	if (!jvm->layout.major_version && !vm_layout_read(runtime, &jvm->layout))
		return false;
	if (jvm->layout.major_version)
		snprintf(runtime->version, sizeof runtime->version, "%" PRIu64,
			 jvm->layout.major_version);
	if (!vm_layout_is_known(&jvm->layout)) {
		runtime->status = RUNTIME_UNKNOWN_BUILD;
		return false;
	}
	jvm->convention = convention_of(jvm);
	return code_cache_open(&jvm->cache) && stubs_open(&jvm->stubs);
}

static bool catch_up(struct hotspot *jvm)
{
	if (jvm->era == jvm->runtime.context->era)
		return jvm->has_started;
	jvm->era = jvm->runtime.context->era;
	if (!jvm->has_started && !(jvm->has_started = start(jvm)))
		return false;

	bool is_crowded = code_cache_is_crowded(&jvm->cache),
	     has_unloaded = methods_catch_up(&jvm->methods);

	if (is_crowded)
		code_cache_forget(&jvm->cache);
	if (has_unloaded)
		code_cache_doubt_all(&jvm->cache);
	if (has_unloaded || is_crowded || jvm->place_by_address.count > MOST_KNOWN_PLACES)
		map_free(&jvm->place_by_address);
	jvm->known.generation +=
		has_unloaded || is_crowded || jvm->age != jvm->runtime.context->age;
	jvm->age = jvm->runtime.context->age;
	return true;
}

static bool read_stack(const struct step *step, uint64_t address, uint64_t *value)
{
	return stack_copy_read(step->sample->stack, address, WORD, value);
}

static void add_frame(const struct step *step, uint32_t place)
{
	hosted_frames_add(step->sample->frames, step->frame->index, place);
}

static void run(const struct step *step, struct memory_span copy, struct run_limits limits,
		struct ahead *ahead)
{
	runtime_code_run(&step->jvm->code, &step->jvm->runtime, copy, step->sample, step->frame,
			 limits, ahead);
}

static uint64_t register_of(const struct registers *registers, uint8_t number)
{
	return register_is_known(registers, number) ? registers->values[number] : 0;
}

static bool is_deopt_handler(const struct blob *blob, uint64_t pc)
{
	return pc == blob->deopt_handlers[0] || pc == blob->deopt_handlers[1];
}

/* A blob that has since been replaced is unlikely to describe a call at that very address. */
static const struct blob *find_blob(struct hotspot *jvm, uint64_t pc, bool after_call,
				    uint32_t *number)
{
	const struct blob *blob =
		after_call ? code_cache_find(&jvm->cache, pc - 1, IN_THIS_AGE, number) : NULL;

	if (blob && blob->method && scopes_describe(blob, pc))
		return blob;
	return code_cache_find(&jvm->cache, pc - after_call, IN_THIS_ERA, number);
}

/* Whether a call of a Java method returns there. A method may also be made to return to other parts
 * of the interpreter or to a stub, but those are jumped to as well. */
static bool follows_java_call(const struct step *step, uint64_t pc, bool is_sure_to_return)
{
	struct hotspot *jvm = step->jvm;
	uint32_t number;

	pc &= step->frame->address_mask;
	if (stubs_is_interpreter(&jvm->stubs, pc))
		return is_sure_to_return || range_index_find(&jvm->stubs.returns, pc);
	if (pc == jvm->stubs.call_stub_return || known_frames_find(&jvm->known, pc, 0))
		return true;

	const struct blob *blob = find_blob(jvm, pc, true, &number);

	if (blob && scopes_exist(blob))
		return scopes_describe(blob, pc) || is_deopt_handler(blob, pc);
	if (blob && !blob->method)
		stubs_find_routine(&jvm->stubs, blob, pc);
	return blob && is_sure_to_return;
}

static bool has_java_caller(const struct step *step)
{
	return follows_java_call(step, step->frame->caller.pc, true);
}

/* A record is a saved fp, and a return address above it. */
static bool leave_by_record(const struct step *step, const struct ahead *ahead, uint64_t record)
{
	struct caller *caller = &step->frame->caller;

	caller->sp = record + 2 * WORD;
	return ahead ? ahead_read(ahead, record, &caller->fp) &&
			       ahead_read(ahead, record + WORD, &caller->pc)
		     : read_stack(step, record, &caller->fp) &&
			       read_stack(step, record + WORD, &caller->pc);
}

static bool returns(const struct step *step, const struct ahead *ahead)
{
	return ahead->outcome == AHEAD_RETURNS ||
	       (ahead->outcome == AHEAD_JUMPS_AWAY &&
		follows_java_call(step, ahead->registers.pc, false));
}

/* For code that has then no frame, or has only just made one. */
static bool leave_as_ahead(const struct step *step, const struct ahead *ahead)
{
	const struct registers *registers = &ahead->registers;
	struct caller *caller = &step->frame->caller;
	uint64_t fp = register_of(registers, ahead->arch->fp);

	if (ahead->outcome == AHEAD_MAKES_FRAME)
		return leave_by_record(step, ahead, fp);
	*caller = (struct caller){ registers->pc, registers->values[ahead->arch->sp], .fp = fp };
	return returns(step, ahead) || ahead_frameless_return(ahead, &caller->pc, &caller->sp);
}

/* On the way into the interpreter, arguments and locals lie below the caller's own frame. */
static bool leave_with_sender_sp(const struct step *step, const struct ahead *ahead)
{
	if (!leave_as_ahead(step, ahead))
		return false;
	step->frame->caller.sp = register_of(&ahead->registers, step->jvm->convention.sender_sp);
	return step->frame->caller.sp;
}

static uint32_t interpreted_place(const struct step *step, uint64_t address, uint64_t saved,
				  uint64_t in_register)
{
	struct hotspot *jvm = step->jvm;
	const struct method *method = methods_find(&jvm->methods, address);

	/* A native method has no bytecode. */
	if (saved && method->code_size && saved - method->code >= method->code_size)
		method = methods_reread(&jvm->methods, address);
	if (saved && method->code_size && saved - method->code >= method->code_size)
		return PLACE_CUT;

	uint64_t bytecode = in_register - method->code < method->code_size ? in_register
			    : saved					   ? saved
									   : method->code;
	uint32_t *place = map_slot(&jvm->place_by_address, bytecode, method->function);

	if (*place == MAP_ABSENT)
		*place =
			methods_place(&jvm->methods, method, (int64_t)(bytecode - method->code), 0);
	return *place;
}

/* A slot below sp has not been filled in, and `value` stays as it is. On arm64, one above may not
 * have been either, but is about to be. */
static bool read_slot(const struct step *step, const struct ahead *ahead, uint64_t slot,
		      uint64_t *value)
{
	uint64_t address = step->fp - slot * WORD, stored;

	if (ahead && ahead_read(ahead, address, &stored)) {
		*value = stored;
		return true;
	}
	return address < step->sp || read_stack(step, address, value);
}

/* While an exception leaves a method, the interpreter runs on with its caller's fp. If that caller
 * is compiled, fp may be that of a frame further out, which is in a call. */
static bool is_other_frame(const struct step *step)
{
	enum { MOST_PUSHED = 4 * WORD };
	const struct hotspot *jvm = step->jvm;
	uint64_t last_sp = 0;

	if (arch_has_link_register(jvm->runtime.arch) ||
	    range_index_find(&jvm->stubs.returns, step->pc) ||
	    !read_slot(step, NULL, LAST_SP_SLOT, &last_sp) || !last_sp)
		return false;
	if ((int64_t)last_sp < 0) /* since 22, it counts words from fp */
		last_sp = step->fp + last_sp * WORD;
	return step->sp + MOST_PUSHED < last_sp;
}

/* `ahead` is NULL unless it was interrupted. */
static bool leave_interpreted_frame(const struct step *step, const struct ahead *ahead)
{
	const struct convention *convention = &step->jvm->convention;
	const struct registers *registers = step->frame->registers;
	uint64_t method = register_of(registers, convention->method), bytecode = 0;
	uint64_t sender_sp = register_of(registers, convention->sender_sp);

	if (step->fp < step->sp || is_other_frame(step) || !leave_by_record(step, NULL, step->fp) ||
	    !read_slot(step, ahead, SENDER_SP_SLOT, &sender_sp) ||
	    !read_slot(step, ahead, METHOD_SLOT, &method) ||
	    !read_slot(step, ahead, convention->bytecode_slot, &bytecode))
		return false;
	step->frame->caller.sp = sender_sp;

	uint32_t place = interpreted_place(
		step, method, bytecode, ahead ? register_of(registers, convention->bytecode) : 0);

	add_frame(step, place);
	if (!ahead && place != PLACE_CUT && range_index_find(&step->jvm->stubs.returns, step->pc))
		known_frames_add(&step->jvm->known, (struct known_frame){ step->pc ^ bytecode,
									  method, .place = place });
	return has_java_caller(step);
}

static void add_stand_in(const struct step *step, const char *name)
{
	add_frame(step,
		  places_add_stand_in(&step->jvm->runtime.context->places, LANGUAGE_JAVA, name));
}

static bool leave_interpreter(const struct step *step)
{
	struct hotspot *jvm = step->jvm;
	uint64_t method = register_of(step->frame->registers, jvm->convention.method);
	struct ahead ahead;

	if (!step->frame->interrupted)
		return leave_interpreted_frame(step, NULL);
	run(step, jvm->stubs.interpreter, (struct run_limits){ .instructions = OUT_OF_ENTRY },
	    &ahead);
	if (ahead.has_left_frame)
		return leave_interpreted_frame(step, &ahead);
	if (returns(step, &ahead)) {
		add_stand_in(step, "Interpreter");
		return leave_as_ahead(step, &ahead);
	}
	if (ahead.outcome != AHEAD_MAKES_FRAME ||
	    !stubs_is_interpreter(&jvm->stubs, ahead.registers.pc))
		return leave_interpreted_frame(step, &ahead);
	add_frame(step, interpreted_place(step, method, 0, 0));
	return leave_with_sender_sp(step, &ahead) && has_java_caller(step);
}

/* A stub that passes an exception on takes the return address with it, in a register. */
static bool leave_with_exception(const struct step *step, const struct ahead *ahead)
{
	const struct registers *registers = &ahead->registers;

	step->frame->caller =
		(struct caller){ register_of(registers, step->jvm->convention.throwing_pc),
				 registers->values[ahead->arch->sp],
				 .fp = register_of(registers, ahead->arch->fp) };
	return ahead->outcome == AHEAD_JUMPS_AWAY &&
	       follows_java_call(step, step->frame->caller.pc, false);
}

/* One that is too long to run to its end is of those that keep a frame pointer. */
static bool leave_stub(const struct step *step, const struct blob *blob)
{
	bool is_interrupted = step->frame->interrupted;
	struct ahead ahead;

	if (!is_interrupted && step->pc == step->jvm->stubs.call_stub_return)
		return leave_by_record(step, NULL, step->fp);
	if (!is_interrupted && blob->frame_size)
		return leave_by_record(step, NULL, step->sp + blob->frame_size - 2 * WORD);
	run(step, blob->copy, (struct run_limits){ OUT_OF_STUB, .passes_calls = true }, &ahead);
	if (ahead.outcome == AHEAD_UNCLEAR)
		return is_interrupted && step->fp - step->sp < LARGEST_STUB_FRAME &&
		       leave_by_record(step, NULL, step->fp);
	if (blob->is_adapter && ahead.outcome == AHEAD_JUMPS_AWAY)
		return leave_with_sender_sp(step, &ahead);
	return (leave_as_ahead(step, &ahead) &&
		(ahead.outcome != AHEAD_JUMPS_AWAY || has_java_caller(step))) ||
	       leave_with_exception(step, &ahead);
}

/* Around a call of some stubs, the code has pushed their arguments. */
static bool leave_after_pops(const struct step *step, const struct blob *blob)
{
	struct ahead ahead;

	run(step, blob->copy,
	    (struct run_limits){ OUT_OF_ENTRY, .passes_calls = true, .arrives_at_branch = true },
	    &ahead);

	uint64_t sp = ahead.registers.values[ahead.arch->sp];

	return ahead.outcome == AHEAD_ARRIVES && ahead.sp_is_exact &&
	       leave_by_record(step, NULL, sp + blob->frame_size - 2 * WORD);
}

/* Most instructions are in the body, where the frame is as it is at a call. */
static bool leave_compiled_frame(const struct step *step, const struct blob *blob, uint32_t number)
{
	struct known_frames *known = &step->jvm->known;
	uint64_t to_record = blob->frame_size - 2 * WORD, in_body = ~(uint64_t)number;
	struct ahead ahead;

	if (!step->frame->interrupted || known_frames_find(known, step->pc, in_body))
		return leave_by_record(step, NULL, step->sp + to_record);
	run(step, blob->copy,
	    step->pc < blob->frame_complete
		    ? (struct run_limits){ OUT_OF_ENTRY, blob->frame_complete,
					   .passes_calls = true }
		    : (struct run_limits){ .instructions = OUT_OF_EPILOGUE },
	    &ahead);
	if (ahead.outcome == AHEAD_RETURNS)
		return leave_as_ahead(step, &ahead);
	if (ahead.outcome == AHEAD_ARRIVES)
		return leave_by_record(step, &ahead,
				       ahead.registers.values[ahead.arch->sp] + to_record);
	known_frames_add(known, (struct known_frame){ step->pc, .check = in_body });
	return leave_by_record(step, NULL, step->sp + to_record);
}

static bool leave_blob(struct step *step)
{
	struct hotspot *jvm = step->jvm;
	uint32_t number;
	const struct blob *blob = find_blob(jvm, step->pc, !step->frame->interrupted, &number);

	if (!blob)
		return false;
	/* A frame that is to be deoptimised keeps where it would have returned to. */
	if (blob->method && is_deopt_handler(blob, step->pc) &&
	    !read_stack(step, step->sp + blob->original_pc_offset, &step->pc))
		return false;

	uint64_t address = step->pc - !step->frame->interrupted;
	bool is_stub = !blob->method || !blob->frame_size ||
		       (step->frame->interrupted && address >= blob->stubs);
	uint32_t *place = map_slot(&jvm->place_by_address, address, ~number);

	if (*place == MAP_ABSENT || *place == PLACE_CUT)
		*place = !blob->method ? stubs_place(&jvm->stubs, blob, address)
			 : address >= blob->stubs
				 ? places_add_stand_in(&jvm->runtime.context->places, LANGUAGE_JAVA,
						       "call stub")
				 : scopes_place(&jvm->methods, blob, address);
	add_frame(step, *place);
	if (is_stub)
		return leave_stub(step, blob);

	struct known_frame known = { step->pc, .place = *place,
				     .size = (uint32_t)blob->frame_size };

	if (leave_compiled_frame(step, blob, number) && has_java_caller(step)) {
		if (!step->frame->interrupted && known.place != PLACE_CUT &&
		    scopes_describe(blob, step->pc))
			known_frames_add(&jvm->known, known);
		return true;
	}
	code_cache_find(&jvm->cache, address, IN_THIS_ERA,
			&number); /* in case it has been replaced */
	known_frames_remove(&jvm->known, step->pc, 0);
	return leave_after_pops(step, blob) && has_java_caller(step);
}

/* Returns the place of the caller's frame, or 0 if that is not known. `next` gets its own caller.
 */
static uint32_t look_up_caller(struct hotspot *jvm, struct word_reader *stack, uint64_t pc,
			       const struct caller *caller, struct caller *next)
{
	const struct known_frame *known;
	uint64_t record = caller->fp, method, bytecode;

	if (stubs_is_interpreter(&jvm->stubs, pc)) {
		if (!word_reader_read(stack, record - jvm->convention.bytecode_slot * WORD,
				      &bytecode) ||
		    !word_reader_read(stack, record - METHOD_SLOT * WORD, &method) ||
		    !word_reader_read(stack, record - SENDER_SP_SLOT * WORD, &next->sp))
			return 0;
		known = known_frames_find(&jvm->known, pc ^ bytecode, method);
	} else if ((known = known_frames_find(&jvm->known, pc, 0))) {
		next->sp = caller->sp + known->size;
		record = next->sp - 2 * WORD;
	}
	return known && next->sp > caller->sp && word_reader_read(stack, record, &next->fp) &&
			       word_reader_read(stack, record + WORD, &next->pc)
		       ? known->place
		       : 0;
}

/* Each is checked by its caller being known too. One that fails is left to be stepped over with
 * care. */
static void pass_known_frames(const struct step *step)
{
	struct guided_frame *frame = step->frame;
	struct word_reader stack = { step->sample->stack, .word_size = WORD };
	struct caller next = { 0 }, after = { 0 };
	uint32_t place = look_up_caller(step->jvm, &stack, frame->caller.pc & frame->address_mask,
					&frame->caller, &next);

	while (place && guided_frame_has_room(frame)) {
		uint32_t next_place = look_up_caller(step->jvm, &stack,
						     next.pc & frame->address_mask, &next, &after);

		if (!next_place && !follows_java_call(step, next.pc, true))
			return;
		guided_frame_enter(frame, next);
		add_frame(step, place);
		place = next_place;
		next = after;
	}
}

static enum guidance leave_frame(struct runtime *runtime, const struct runtime_sample *sample,
				 struct code_site site, struct guided_frame *frame)
{
	struct hotspot *jvm = (struct hotspot *)runtime;
	const struct registers *registers = frame->registers;
	struct step step = { jvm,
			     sample,
			     frame,
			     registers->pc,
			     registers->values[runtime->arch->sp],
			     register_of(registers, runtime->arch->fp) };

	if (!binary_is_a_runtimes(site.binary) || !catch_up(jvm) ||
	    !code_cache_holds(&jvm->cache, step.pc))
		return GUIDE_PASSES;
	if (!(stubs_is_interpreter(&jvm->stubs, step.pc) ? leave_interpreter(&step)
							 : leave_blob(&step)))
		return GUIDE_CUTS;
	pass_known_frames(&step);
	return stubs_is_return_barrier(&jvm->stubs, frame->caller.pc & frame->address_mask)
		       ? GUIDE_MEETS_SWITCH
		       : GUIDE_STEPS;
}

static void detach(struct runtime *runtime)
{
	struct hotspot *jvm = (struct hotspot *)runtime;

	code_cache_free(&jvm->cache);
	methods_free(&jvm->methods);
	stubs_free(&jvm->stubs);
	runtime_code_free(&jvm->code);
	map_free(&jvm->place_by_address);
	free(jvm->known.all);
}

const struct runtime_type hotspot_type = {
	.mark = "gHotSpotVMStructs",
	.size = sizeof(struct hotspot),
	.attach = attach,
	.leave_frame = leave_frame,
	.detach = detach,
};
