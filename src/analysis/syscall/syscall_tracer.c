#include "analysis/syscall/syscall_tracer.h"

#include "analysis/syscall/syscall_effects.h"

/* What is kept from a call's entry. */
struct entered {
	const struct syscall_type *type;
	const char *comm;
	int32_t cpu;
	struct buffer augmented;
	struct buffer paths; /* one for each bit of `with_paths`, with their NULs */
	unsigned with_paths;
	ARRAY(uint32_t) stack;
};

struct syscall_tracer {
	struct session *session;
	struct syscall_table *calls;
	struct syscall_sink sink;
	struct syscall_pairs *pairs;
	struct descriptors descriptors;
	ARRAY(struct entered) by_slot;
};

/* A call's number does not say which ABI it is of, but only a 32-bit program has all its code low.
 */
static enum abi_width width_of(const struct resolved_sample *resolved)
{
	const struct mappings *mappings = &resolved->thread->process->mappings;

	if (!augmented_args_find(augmented_args_of(&resolved->sample), AUGMENTED_NARROW_CALL)
		     .overrun)
		return ABI_COMPATIBLE;
	return mappings->root && mappings_end(mappings) <= UINT64_C(1) << 32 ? ABI_COMPATIBLE
									     : ABI_NATIVE;
}

static struct traced_syscall describe(const struct entered *entered, const struct syscall *call,
				      enum syscall_step step)
{
	struct traced_syscall traced = {
		.call = *call,
		.step = step,
		.type = entered->type,
		.comm = entered->comm,
		.cpu = entered->cpu,
		.augmented = cursor_over(entered->augmented.items, entered->augmented.count,
					 entered->augmented.swapped),
		.stack = { entered->stack.items, entered->stack.count },
	};
	const char *next = (const char *)entered->paths.items;

	for (size_t i = 0; entered->with_paths >> i; i++)
		if (entered->with_paths >> i & 1) {
			traced.paths[i] = next;
			next += strlen(next) + 1;
		}
	if (entered->type->abi->word_size == 4)
		traced.call.result = (int32_t)call->result;
	return traced;
}

static void hand_over(const struct syscall_tracer *tracer, const struct traced_syscall *traced)
{
	if (traced->type->is_chosen)
		tracer->sink.take_call(tracer->sink.context, traced);
}

static void take_abandoned(void *context, const struct syscall *call, enum syscall_step why)
{
	const struct syscall_tracer *tracer = context;
	struct traced_syscall traced = describe(&tracer->by_slot.items[call->slot], call, why);

	hand_over(tracer, &traced);
}

/* Without the files that were open at the start, the trace may lack other things too. */
static bool follows_descriptors(const struct syscall_tracer *tracer)
{
	return tracer->session->recording->open_files.count;
}

static bool take_record(void *context, const struct recording *recording,
			const struct record *record)
{
	struct syscall_tracer *tracer = context;
	/* perf ends a recording with the sum of its LOST records. */
	bool tells_of_loss = record->type == PERF_RECORD_LOST ||
			     (record->type == PERF_RECORD_LOST_SAMPLES && recording->made_by_plumb);

	if (tells_of_loss && record_lost_count(record))
		tracer->sink.take_loss(tracer->sink.context, record_lost_count(record));
	syscall_pairs_add_record(tracer->pairs, record);
	if (follows_descriptors(tracer))
		descriptors_add_record(&tracer->descriptors, record);
	return true;
}

struct syscall_tracer *syscall_tracer_new(struct session *session, struct syscall_table *calls,
					  struct gaps *gaps, struct syscall_sink sink)
{
	struct syscall_tracer *tracer = allocate_zeroed(1, sizeof *tracer);

	tracer->session = session;
	tracer->calls = calls;
	tracer->sink = sink;
	tracer->pairs = syscall_pairs_new(session->recording, gaps, take_abandoned, tracer);
	tracer->descriptors = (struct descriptors){ .recording = session->recording, .gaps = gaps };
	session_add_stage(session, (struct stage){ tracer, .take_record = take_record });
	return tracer;
}

static void keep_augmented(struct entered *entered, const struct sample *sample)
{
	struct cursor augmented = augmented_args_of(sample);

	entered->augmented.swapped = augmented.swapped;
	buffer_add(&entered->augmented, augmented.at, augmented.left);
}

static void keep_paths(const struct syscall_tracer *tracer, struct entered *entered,
		       const struct syscall *call)
{
	const struct signature *signature = &entered->type->signature;

	for (size_t i = 0; i < signature->count; i++) {
		const struct argument *argument = &signature->arguments[i];

		if (argument->type != ARGUMENT_FD && argument->type != ARGUMENT_FOLDER_FD)
			continue;

		int32_t fd = (int32_t)call->registers[argument->slot];
		const char *path =
			fd >= 0 ? descriptors_path(&tracer->descriptors, call->pid, fd) : NULL;

		if (path) {
			buffer_add(&entered->paths, path, strlen(path) + 1);
			entered->with_paths |= 1U << i;
		}
	}
}

static void identify(const struct syscall_tracer *tracer, struct entered *entered,
		     const struct resolved_sample *resolved, const struct syscall *call)
{
	entered->type = syscall_table_find(tracer->calls, width_of(resolved), call->number);
	entered->comm = resolved->thread->comm;
	entered->cpu = resolved->sample.cpu;
	entered->augmented.count = entered->paths.count = entered->stack.count = 0;
	entered->with_paths = 0;
	keep_augmented(entered, &resolved->sample);
}

static void enter(struct syscall_tracer *tracer, const struct resolved_sample *resolved,
		  const struct syscall *call)
{
	array_grow_zeroed(&tracer->by_slot, call->slot + (size_t)1);

	struct entered *entered = &tracer->by_slot.items[call->slot];

	identify(tracer, entered, resolved, call);
	if (entered->type->is_chosen && event_has_stacks(resolved->sample.event)) {
		struct stack stack = session_stack(tracer->session, resolved);

		for (size_t i = 0; i < stack.count; i++)
			array_push(&entered->stack, stack.locations[i]);
	}
	if (!follows_descriptors(tracer))
		return;
	keep_paths(tracer, entered, call);
	if (entered->type->signature.effect >= EFFECT_OPENS) {
		struct traced_syscall traced = describe(entered, call, SYSCALL_ENTERED);

		syscall_effects_at_entry(&tracer->descriptors, &traced);
	}
}

static void leave(struct syscall_tracer *tracer, const struct resolved_sample *resolved,
		  const struct syscall *call)
{
	struct entered *entered = &tracer->by_slot.items[call->slot];

	keep_augmented(entered, &resolved->sample);

	struct traced_syscall traced = describe(entered, call, SYSCALL_RETURNED);

	if (follows_descriptors(tracer))
		syscall_effects_at_exit(&tracer->descriptors, &traced);
	hand_over(tracer, &traced);
}

static void leave_unpaired(struct syscall_tracer *tracer, const struct resolved_sample *resolved,
			   const struct syscall *call)
{
	struct entered entered = { 0 };

	/* That is a sigreturn, which passes any filter. */
	if (call->number < 0)
		return;
	identify(tracer, &entered, resolved, call);

	struct traced_syscall traced = describe(&entered, call, SYSCALL_RETURNED_UNPAIRED);

	hand_over(tracer, &traced);
	array_free(&entered.augmented);
}

bool syscall_tracer_add(struct syscall_tracer *tracer, const struct resolved_sample *resolved)
{
	const struct syscall *call;
	enum syscall_step step = syscall_pairs_add_sample(tracer->pairs, &resolved->sample, &call);

	descriptors_advance(&tracer->descriptors, resolved->sample.time);
	if (step == SYSCALL_ENTERED)
		enter(tracer, resolved, call);
	else if (step == SYSCALL_RETURNED)
		leave(tracer, resolved, call);
	else if (step == SYSCALL_RETURNED_UNPAIRED)
		leave_unpaired(tracer, resolved, call);
	return step != SYSCALL_UNRELATED;
}

void syscall_tracer_finish(struct syscall_tracer *tracer)
{
	syscall_pairs_finish(tracer->pairs);
}

void syscall_tracer_free(struct syscall_tracer *tracer)
{
	if (!tracer)
		return;
	array_for_each (entered, &tracer->by_slot) {
		array_free(&entered->augmented);
		array_free(&entered->paths);
		array_free(&entered->stack);
	}
	array_free(&tracer->by_slot);
	syscall_pairs_free(tracer->pairs);
	descriptors_free(&tracer->descriptors);
	free(tracer);
}
