#include "runtime/runtimes.h"

#include "binary/files/locate.h"
#include "runtime/hotspot/hotspot.h"
#include "runtime/python/python.h"
#include "runtime/python/python_codes.h"
#include "runtime/python/python_waiting.h"
#include "runtime/v8/v8.h"

/* HotSpot knows where its code is. V8 takes any that is left, so it comes last. */
static const struct runtime_type *const types[LANGUAGE_COUNT] = {
	[LANGUAGE_PYTHON] = &python_type,
	[LANGUAGE_JAVA] = &hotspot_type,
	[LANGUAGE_JAVASCRIPT] = &v8_type,
};

#define for_each_runtime(runtime, runtimes)                                                        \
	for (struct runtime *const *entry = (runtimes)->by_language, *runtime;                     \
	     entry < (runtimes)->by_language + LANGUAGE_COUNT; entry++)                            \
		if (((runtime) = *entry))

static unsigned languages_in(struct binary *binary)
{
	const struct elf_file *file =
		binary->kind == BINARY_FILE && !binary->was_searched_for_runtimes
			? locate_part(binary, PART_CODE)
			: NULL;

	if (file) {
		const struct exports exports = exports_of(file);

		for (unsigned language = 0; language < LANGUAGE_COUNT; language++)
			if (exports_find(&exports, types[language]->mark).address)
				binary->runtimes |= (uint8_t)(1U << language);
		binary->was_searched_for_runtimes = true;
	}
	return binary->runtimes;
}

static bool is_new(const struct runtimes *runtimes, struct binary *binary, enum language language)
{
	return (languages_in(binary) >> language & 1) && !runtimes->by_language[language];
}

bool runtimes_would_attach(const struct runtimes *runtimes, struct binary *binary)
{
	for (enum language language = 0; language < LANGUAGE_COUNT; language++)
		if (is_new(runtimes, binary, language))
			return true;
	return false;
}

static struct runtime *attach(enum language language, struct runtime_context *context,
			      const struct attachment *attachment)
{
	struct runtime *runtime = allocate_zeroed(1, types[language]->size);
	uint16_t machine = attachment->binary.exports.file->header.e_machine;

	*runtime = (struct runtime){ .type = types[language],
				     .context = context,
				     .loaded = attachment->binary,
				     .arch = arch_of_elf(machine),
				     .pid = attachment->pid,
				     .status = RUNTIME_UNKNOWN_BUILD,
				     .version = "on this architecture",
				     .users = 1,
				     .attached_at = attachment->time };
	runtime->loaded.binary->users++;
	if (machine == EM_X86_64 || machine == EM_AARCH64)
		runtime->type->attach(runtime, &attachment->program);
	return runtime;
}

void runtimes_attach(struct runtimes *runtimes, struct runtime_context *context,
		     const struct attachment *attachment)
{
	for (enum language language = 0; language < LANGUAGE_COUNT; language++)
		if (is_new(runtimes, attachment->binary.binary, language))
			runtimes->by_language[language] = attach(language, context, attachment);
	runtimes->has_any = true;
}

/* The way that has that image, or else a free one, or else any. */
static size_t way_for(const struct runtime_hints *hints, uint64_t image, uint64_t any)
{
	const __u64 *images = hints->images[image_set(image)];
	size_t chosen = any % RUNTIME_HINT_WAYS;

	for (size_t way = 0; way < RUNTIME_HINT_WAYS; way++)
		if (images[way] == image || (!images[way] && images[chosen] != image))
			chosen = way;
	return chosen;
}

static struct runtime_hint hint_of(const struct runtimes *runtimes)
{
	struct runtime_hint hint = { .is_read_later = runtimes_use_native_stack(runtimes) };

	for_each_runtime (runtime, runtimes)
		if (runtime->status == RUNTIME_READ && runtime->type->fill_in_hint)
			runtime->type->fill_in_hint(runtime, &hint);
	return hint;
}

void runtimes_publish(const struct runtimes *runtimes, uint64_t image)
{
	const struct runtime_context *context = NULL;

	for_each_runtime (runtime, runtimes) {
		context = runtime->context;
		runtime->image = image;
	}
	if (!context || !context->hints)
		return;

	struct runtime_hints *hints = context->hints;
	size_t way = way_for(hints, image, context->era);

	hints->by_image[image_set(image)][way] = hint_of(runtimes);
	__atomic_thread_fence(__ATOMIC_RELEASE);
	hints->images[image_set(image)][way] = image;
	hints->programs[image % YOUNG_PROGRAMS].samples = 0;
}

void runtimes_share(struct runtimes *child, const struct runtimes *parent)
{
	*child = *parent;
	for_each_runtime (runtime, child)
		runtime->users++;
}

static void detach(struct runtime *runtime)
{
	struct runtime_hints *hints = runtime->context->hints;

	for (size_t way = 0; hints && way < RUNTIME_HINT_WAYS; way++)
		if (hints->images[image_set(runtime->image)][way] == runtime->image)
			hints->images[image_set(runtime->image)][way] = 0;
	if (runtime->type->detach)
		runtime->type->detach(runtime);
	runtime->loaded.binary->users--;
	free(runtime->lines);
	free(runtime);
}

void runtimes_clear(struct runtimes *runtimes)
{
	for_each_runtime (runtime, runtimes)
		if (!--runtime->users)
			detach(runtime);
	*runtimes = (struct runtimes){ 0 };
}

bool runtimes_are_read(const struct runtimes *runtimes)
{
	for_each_runtime (runtime, runtimes)
		if (runtime->status == RUNTIME_READ)
			return true;
	return false;
}

bool runtimes_use_native_stack(const struct runtimes *runtimes)
{
	for_each_runtime (runtime, runtimes)
		if (runtime->status == RUNTIME_READ && runtime->type->leave_frame)
			return true;
	return false;
}

void runtimes_start_sample(const struct runtimes *runtimes, const struct runtime_sample *sample)
{
	for_each_runtime (runtime, runtimes)
		if (runtime->status == RUNTIME_READ && runtime->type->start_sample)
			runtime->type->start_sample(runtime, sample);
}

enum guidance runtimes_leave_frame(const struct runtimes *runtimes,
				   const struct runtime_sample *sample, struct code_site site,
				   struct guided_frame *frame)
{
	enum guidance guidance = GUIDE_PASSES;

	for_each_runtime (runtime, runtimes)
		if (guidance == GUIDE_PASSES && runtime->status == RUNTIME_READ &&
		    runtime->type->leave_frame)
			guidance = runtime->type->leave_frame(runtime, sample, site, frame);
	return guidance;
}

/* They are out of order only where a thread runs two runtimes or interpreters. */
static void sort_by_host(struct hosted_frames *frames)
{
	for (size_t sorted = 1; sorted < frames->count; sorted++) {
		struct hosted_frame *at = &frames->items[sorted], frame = *at;

		for (; at > frames->items && at[-1].host > frame.host; at--)
			*at = at[-1];
		*at = frame;
	}
}

void runtimes_place_frames(const struct runtimes *runtimes, const struct runtime_sample *sample,
			   const struct native_stack *native)
{
	struct hosted_frames *frames = sample->frames;

	for_each_runtime (runtime, runtimes)
		if (runtime->status == RUNTIME_READ && runtime->type->place_frames)
			runtime->type->place_frames(runtime, sample, native);
	sort_by_host(frames);
	for (size_t i = 0; i < frames->count; i++)
		if (frames->items[i].place == PLACE_CUT)
			frames->count = i + 1;
}

void runtimes_note_waiting_thread(const struct runtimes *runtimes, pid_t tid,
				  uint64_t thread_pointer, struct buffer *notes)
{
	const struct runtime_hint hint = hint_of(runtimes);
	struct buffer lasting = { 0 };

	if (!hint.python.interpreters)
		return;
	python_note_waiting_thread(&hint.python, tid, thread_pointer, notes, &lasting);
	python_codes_learn(runtimes->by_language[LANGUAGE_PYTHON]->context,
			   cursor_over(lasting.items, lasting.count, false));
	array_free(&lasting);
}

void runtime_context_take_notes(struct runtime_context *context, struct cursor lasting_notes)
{
	if (lasting_notes.left)
		python_codes_learn(context, lasting_notes);
}

void runtime_context_free(struct runtime_context *context)
{
	places_free(&context->places);
	python_codes_free(context->python_codes);
}
