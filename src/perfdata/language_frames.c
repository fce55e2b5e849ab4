#include "perfdata/language_frames.h"

enum {
	MAGIC = 0x706c6d4c, /* "plmL" */
	PLACE_BITS = 24,
	LONGEST_STEP = 255,
	IS_STAND_IN = 1,
	LONGEST_TEXT = 4096,
	MOST_RUNTIMES = 256,
};

size_t hosted_frames_room(size_t count, size_t native_count)
{
	return count ? (count + native_count / LONGEST_STEP + 1) / 2 + 1 : 0;
}

void hosted_frames_encode(struct buffer *out, size_t start, const struct hosted_frame *frames,
			  size_t count)
{
	size_t first_word = out->count;
	uint32_t host = 0;

	if (!count)
		return;
	for (const struct hosted_frame *frame = frames; frame < frames + count; frame++) {
		for (; frame->host - host > LONGEST_STEP; host += LONGEST_STEP)
			buffer_add_u32(out, (uint32_t)LONGEST_STEP << PLACE_BITS);
		buffer_add_u32(out, (frame->host - host) << PLACE_BITS | frame->place);
		host = frame->host;
	}
	buffer_fill(out, 0, (out->count - first_word) % sizeof(uint64_t));
	buffer_add_u32(out, (uint32_t)(out->count - first_word));
	buffer_add_u32(out, MAGIC);
	record_end(out, start);
}

static struct cursor stored_words(const struct sample *sample)
{
	struct cursor rest = sample->after_stack;

	if (!sample->event->resolved_chains || rest.left < sizeof(uint64_t))
		return (struct cursor){ 0 };

	size_t end = rest.left - sizeof(uint64_t);
	struct cursor trailer = cursor_slice(rest, end, sizeof(uint64_t));
	uint32_t size = cursor_u32(&trailer);

	return cursor_u32(&trailer) == MAGIC && size <= end ? cursor_slice(rest, end - size, size)
							    : (struct cursor){ 0 };
}

bool sample_has_hosted_frames(const struct sample *sample)
{
	return stored_words(sample).left;
}

void hosted_frames_decode(const struct recording *recording, const struct sample *sample,
			  struct hosted_frames *frames)
{
	uint32_t host = 0;

	frames->count = 0;
	for (struct cursor words = stored_words(sample); words.left;) {
		uint32_t word = cursor_u32(&words), place = word & PLACE_CUT;

		host += word >> PLACE_BITS;
		if (place)
			hosted_frames_add(frames, host,
					  place <= recording->places.count ? place : PLACE_CUT);
	}
}

static void add_text(struct buffer *out, const char *text)
{
	buffer_add(out, text, strnlen(text, LONGEST_TEXT));
	buffer_fill(out, 0, 1);
}

static size_t begin(const struct recording *recording, struct buffer *out, uint64_t kind,
		    const uint32_t numbers[4])
{
	size_t start = record_begin_update(out, recording->events.items[0], kind);

	for (size_t i = 0; i < 4; i++)
		buffer_add_u32(out, numbers[i]);
	return start;
}

void language_function_encode(const struct recording *recording, struct buffer *out,
			      uint32_t number, const struct language_function *function)
{
	size_t start =
		begin(recording, out, EVENT_UPDATE_FUNCTION,
		      (uint32_t[]){ number, function->language,
				    function->is_stand_in ? IS_STAND_IN : 0, function->line });

	add_text(out, function->name);
	add_text(out, function->file);
	record_end(out, start);
}

void language_place_encode(const struct recording *recording, struct buffer *out, uint32_t number,
			   const struct language_place *place)
{
	record_end(out,
		   begin(recording, out, EVENT_UPDATE_PLACE,
			 (uint32_t[]){ number, place->function, place->line, place->inlined_in }));
}

void recorded_runtime_encode(const struct recording *recording, struct buffer *out,
			     const struct recorded_runtime *runtime)
{
	size_t start = record_begin_update(out, recording->events.items[0], EVENT_UPDATE_RUNTIME);

	buffer_add_u32(out, runtime->language);
	buffer_add_u32(out, runtime->status);
	add_text(out, runtime->version);
	record_end(out, start);
}

/* One that is out of turn or makes no sense is left out, and so are all after it. */
static void decode_function(struct recording *recording, struct cursor *body)
{
	uint32_t number = cursor_u32(body), language = cursor_u32(body);
	uint32_t flags = cursor_u32(body), line = cursor_u32(body);
	const char *name = cursor_string(body), *file = cursor_string(body);

	if (number == recording->functions.count + 1 && language < LANGUAGE_COUNT)
		array_push(&recording->functions,
			   (struct language_function){ arena_copy_string(&recording->arena, name),
						       arena_copy_string(&recording->arena, file),
						       line, language, flags & IS_STAND_IN });
}

static void decode_place(struct recording *recording, struct cursor *body)
{
	uint32_t number = cursor_u32(body), function = cursor_u32(body);
	uint32_t line = cursor_u32(body), inlined_in = cursor_u32(body);

	if (number == recording->places.count + 1 && number <= MOST_PLACES && inlined_in < number &&
	    function && function <= recording->functions.count)
		array_push(&recording->places,
			   (struct language_place){ function, line, inlined_in });
}

static void decode_runtime(struct recording *recording, struct cursor *body)
{
	uint32_t language = cursor_u32(body), status = cursor_u32(body);
	const char *version = cursor_string(body);

	if (language < LANGUAGE_COUNT && status < RUNTIME_STATUS_COUNT &&
	    recording->runtimes.count < MOST_RUNTIMES)
		array_push(&recording->runtimes,
			   (struct recorded_runtime){ language, status,
						      recording_keep_text(recording, version) });
}

void language_frames_decode_update(struct recording *recording, uint64_t kind, struct cursor *body)
{
	if (kind == EVENT_UPDATE_FUNCTION)
		decode_function(recording, body);
	else if (kind == EVENT_UPDATE_PLACE)
		decode_place(recording, body);
	else if (kind == EVENT_UPDATE_RUNTIME)
		decode_runtime(recording, body);
}
