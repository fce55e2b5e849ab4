#include "agent/otlp_request.h"

#include "base/interner.h"
#include "base/text.h"

#define XXH_INLINE_ALL
#include <otlp.pb-c.h>
#include <xxhash.h>

struct resource {
	Otlp__Profile *profile;
	ARRAY(Otlp__Sample *) samples;
};

struct encoder {
	const Pprof__Profile *source;
	bool is_sound;
	struct arena arena;
	struct buffer key;
	ARRAY(char *) texts;
	struct interner attribute_keys, stack_keys, resource_keys;
	ARRAY(Otlp__Attribute *) attributes;
	ARRAY(Otlp__Stack *) stacks;
	ARRAY(Otlp__ResourceProfiles *) messages; /* numbered like the resources */
	ARRAY(struct resource) resources;
	int32_t thread_name, build_id; /* among the texts */
};

#define NEW(encoder, Type, TYPE)                                                                   \
	((Otlp__##Type *)arena_copy(&(encoder)->arena, &(Otlp__##Type)OTLP__##TYPE##__INIT,        \
				    sizeof(Otlp__##Type)))
#define NEW_LIST(encoder, list, count)                                                             \
	((list) = arena_allocate(&(encoder)->arena, (count) * sizeof *(list)))
#define LIST_OF_ONE(encoder, list, item) (*NEW_LIST(encoder, list, 1) = (item))

/* pprof's texts count from 0 and its ids from 1, so both are the indices that OTLP has. */
static int32_t checked(struct encoder *encoder, uint64_t index, size_t count)
{
	encoder->is_sound &= index < count;
	return index < count ? (int32_t)index : 0;
}

static int32_t text_index(struct encoder *encoder, int64_t index)
{
	return checked(encoder, (uint64_t)index, encoder->source->n_string_table);
}

static char *text_at(struct encoder *encoder, int64_t index)
{
	return encoder->source->string_table[text_index(encoder, index)];
}

static int32_t add_text(struct encoder *encoder, const char *text)
{
	array_push(&encoder->texts, (char *)text);
	return (int32_t)encoder->texts.count - 1;
}

static Otlp__AnyValue *value_of(struct encoder *encoder, const char *text, int64_t number)
{
	Otlp__AnyValue *value = NEW(encoder, AnyValue, ANY_VALUE);

	value->value_case =
		text ? OTLP__ANY_VALUE__VALUE_STRING_VALUE : OTLP__ANY_VALUE__VALUE_INT_VALUE;
	if (text)
		value->string_value = (char *)text;
	else
		value->int_value = number;
	return value;
}

static int32_t attribute_of(struct encoder *encoder, int32_t key, int64_t text)
{
	const int64_t both[] = { key, text };
	uint32_t index = 1 + intern(&encoder->attribute_keys, both, sizeof both);

	if (index == encoder->attributes.count) {
		Otlp__Attribute *attribute = NEW(encoder, Attribute, ATTRIBUTE);

		attribute->key_strindex = key;
		attribute->value = value_of(encoder, text_at(encoder, text), 0);
		array_push(&encoder->attributes, attribute);
	}
	return (int32_t)index;
}

static void add_mappings(struct encoder *encoder, Otlp__Dictionary *out)
{
	out->n_mapping_table = 1 + encoder->source->n_mapping;
	*NEW_LIST(encoder, out->mapping_table, out->n_mapping_table) =
		NEW(encoder, Mapping, MAPPING);
	for (size_t i = 1; i < out->n_mapping_table; i++) {
		const Pprof__Mapping *source = encoder->source->mapping[i - 1];
		Otlp__Mapping *mapping = out->mapping_table[i] = NEW(encoder, Mapping, MAPPING);

		mapping->memory_start = source->memory_start;
		mapping->memory_limit = source->memory_limit;
		mapping->file_offset = source->file_offset;
		mapping->filename_strindex = text_index(encoder, source->filename);
		mapping->n_attribute_indices = source->build_id != 0;
		if (source->build_id)
			LIST_OF_ONE(encoder, mapping->attribute_indices,
				    attribute_of(encoder, encoder->build_id, source->build_id));
	}
}

static void add_functions(struct encoder *encoder, Otlp__Dictionary *out)
{
	out->n_function_table = 1 + encoder->source->n_function;
	*NEW_LIST(encoder, out->function_table, out->n_function_table) =
		NEW(encoder, Function, FUNCTION);
	for (size_t i = 1; i < out->n_function_table; i++) {
		const Pprof__Function *source = encoder->source->function[i - 1];
		Otlp__Function *function = out->function_table[i] =
			NEW(encoder, Function, FUNCTION);

		function->name_strindex = text_index(encoder, source->name);
		function->filename_strindex = text_index(encoder, source->filename);
	}
}

static void add_locations(struct encoder *encoder, Otlp__Dictionary *out)
{
	out->n_location_table = 1 + encoder->source->n_location;
	*NEW_LIST(encoder, out->location_table, out->n_location_table) =
		NEW(encoder, Location, LOCATION);
	for (size_t i = 1; i < out->n_location_table; i++) {
		const Pprof__Location *source = encoder->source->location[i - 1];
		Otlp__Location *location = out->location_table[i] =
			NEW(encoder, Location, LOCATION);

		location->mapping_index =
			checked(encoder, source->mapping_id, out->n_mapping_table);
		location->address = source->address;
		location->n_lines = source->n_line;
		NEW_LIST(encoder, location->lines, source->n_line);
		for (size_t depth = 0; depth < source->n_line; depth++) {
			Otlp__Line *line = location->lines[depth] = NEW(encoder, Line, LINE);

			line->function_index = checked(encoder, source->line[depth]->function_id,
						       out->n_function_table);
			line->line = source->line[depth]->line;
		}
	}
}

static int32_t stack_of(struct encoder *encoder, const Pprof__Sample *source)
{
	size_t count = source->n_location_id;
	uint32_t index = count ? 1 + intern(&encoder->stack_keys, source->location_id,
					    count * sizeof(uint64_t))
			       : 0;

	if (index == encoder->stacks.count) {
		Otlp__Stack *stack = NEW(encoder, Stack, STACK);

		stack->n_location_indices = count;
		NEW_LIST(encoder, stack->location_indices, count);
		for (size_t i = 0; i < count; i++)
			stack->location_indices[i] = checked(encoder, source->location_id[i],
							     1 + encoder->source->n_location);
		array_push(&encoder->stacks, stack);
	}
	return (int32_t)index;
}

/* OpenTelemetry's names for the agent's labels. The user's own stay as they are. */
static const char *attribute_name(const char *label)
{
	static const char *const names[][2] = {
		{ "host", "host.name" },
		{ "process", "process.executable.name" },
		{ "pid", "process.pid" },
		{ "unit", "systemd.unit.name" },
		{ "container", "container.id" },
		{ "pod", "k8s.pod.name" },
		{ "pod_uid", "k8s.pod.uid" },
		{ "namespace", "k8s.namespace.name" },
		{ "service_name", "service.name" },
	};

	for (size_t i = 0; i < COUNT_OF(names); i++)
		if (text_equals(label, names[i][0]))
			return names[i][1];
	return label;
}

static bool is_of_thread(struct encoder *encoder, const Pprof__Label *label)
{
	return text_equals(text_at(encoder, label->key), "thread");
}

static Otlp__ValueType *type_of(struct encoder *encoder, const Pprof__ValueType *source)
{
	Otlp__ValueType *type = NEW(encoder, ValueType, VALUE_TYPE);

	type->type_strindex = text_index(encoder, source->type);
	type->unit_strindex = text_index(encoder, source->unit);
	return type;
}

/* Its id is the same each time that it is sent, so a store can tell a repeat. */
static Otlp__Profile *new_profile(struct encoder *encoder)
{
	const Pprof__Profile *source = encoder->source;
	Otlp__Profile *profile = NEW(encoder, Profile, PROFILE);
	XXH128_hash_t id = XXH3_128bits_withSeed(encoder->key.items, encoder->key.count,
						 (uint64_t)source->time_nanos);

	profile->sample_type = type_of(encoder, *source->sample_type);
	profile->period_type = type_of(encoder, source->period_type);
	profile->period = source->period;
	profile->time_unix_nano = (uint64_t)source->time_nanos;
	profile->duration_nano = (uint64_t)source->duration_nanos;
	profile->profile_id =
		(ProtobufCBinaryData){ sizeof id, arena_copy(&encoder->arena, &id, sizeof id) };
	return profile;
}

static void add_resource(struct encoder *encoder, const Pprof__Sample *source)
{
	Otlp__ResourceProfiles *message = NEW(encoder, ResourceProfiles, RESOURCE_PROFILES);
	Otlp__ScopeProfiles *scoped = NEW(encoder, ScopeProfiles, SCOPE_PROFILES);
	Otlp__Resource *resource = message->resource = NEW(encoder, Resource, RESOURCE);

	NEW_LIST(encoder, resource->attributes, source->n_label);
	for (size_t i = 0; i < source->n_label; i++) {
		const Pprof__Label *label = source->label[i];

		if (is_of_thread(encoder, label))
			continue;

		Otlp__KeyValue *pair = resource->attributes[resource->n_attributes++] =
			NEW(encoder, KeyValue, KEY_VALUE);

		pair->key = (char *)attribute_name(text_at(encoder, label->key));
		pair->value = value_of(encoder, label->str ? text_at(encoder, label->str) : NULL,
				       label->num);
	}
	scoped->scope = NEW(encoder, Scope, SCOPE);
	scoped->scope->name = arena_copy_string(&encoder->arena, "plumb");
	scoped->scope->version = arena_copy_string(&encoder->arena, PLUMB_VERSION);
	scoped->n_profiles = message->n_scope_profiles = 1;
	LIST_OF_ONE(encoder, scoped->profiles, new_profile(encoder));
	LIST_OF_ONE(encoder, message->scope_profiles, scoped);
	array_push(&encoder->messages, message);
	array_push(&encoder->resources, (struct resource){ .profile = *scoped->profiles });
}

static void add_sample(struct encoder *encoder, const Pprof__Sample *source)
{
	Otlp__Sample *sample = NEW(encoder, Sample, SAMPLE);

	sample->stack_index = stack_of(encoder, source);
	sample->n_values = source->n_value != 0;
	sample->values = source->value;
	encoder->key.count = 0;
	buffer_add_text(&encoder->key, "labels");
	for (size_t i = 0; i < source->n_label; i++) {
		const Pprof__Label *label = source->label[i];

		if (is_of_thread(encoder, label)) {
			sample->n_attribute_indices = 1;
			LIST_OF_ONE(encoder, sample->attribute_indices,
				    attribute_of(encoder, encoder->thread_name, label->str));
		} else {
			buffer_add_padded(&encoder->key, text_at(encoder, label->key), 1);
			buffer_add_padded(&encoder->key, text_at(encoder, label->str), 1);
			buffer_add_u64(&encoder->key, (uint64_t)label->num);
		}
	}

	uint32_t index = intern(&encoder->resource_keys, encoder->key.items, encoder->key.count);

	if (index >= encoder->resources.count)
		add_resource(encoder, source);
	array_push(&encoder->resources.items[index].samples, sample);
}

static void pack(struct encoder *encoder, Otlp__Dictionary *dictionary, struct buffer *out)
{
	Otlp__Request request = OTLP__REQUEST__INIT;

	array_for_each (resource, &encoder->resources) {
		resource->profile->n_samples = resource->samples.count;
		resource->profile->samples = resource->samples.items;
	}
	dictionary->n_link_table = 1;
	LIST_OF_ONE(encoder, dictionary->link_table, NEW(encoder, Link, LINK));
	dictionary->n_string_table = encoder->texts.count;
	dictionary->string_table = encoder->texts.items;
	dictionary->n_attribute_table = encoder->attributes.count;
	dictionary->attribute_table = encoder->attributes.items;
	dictionary->n_stack_table = encoder->stacks.count;
	dictionary->stack_table = encoder->stacks.items;
	request.dictionary = dictionary;
	request.n_resource_profiles = encoder->messages.count;
	request.resource_profiles = encoder->messages.items;

	size_t size = otlp__request__get_packed_size(&request);

	otlp__request__pack(&request, array_extend(out, size));
}

static void encoder_free(struct encoder *encoder)
{
	array_for_each (resource, &encoder->resources)
		array_free(&resource->samples);
	array_free(&encoder->resources);
	array_free(&encoder->messages);
	array_free(&encoder->stacks);
	array_free(&encoder->attributes);
	array_free(&encoder->texts);
	array_free(&encoder->key);
	interner_free(&encoder->attribute_keys);
	interner_free(&encoder->stack_keys);
	interner_free(&encoder->resource_keys);
	arena_free(&encoder->arena);
}

bool otlp_request_encode(const Pprof__Profile *profile, struct buffer *out)
{
	struct encoder encoder = { profile, .is_sound = true };
	Otlp__Dictionary dictionary = OTLP__DICTIONARY__INIT;

	if (!profile->n_string_table || !profile->n_sample_type || !profile->period_type)
		return false;
	for (size_t i = 0; i < profile->n_string_table; i++)
		add_text(&encoder, profile->string_table[i]);
	encoder.thread_name = add_text(&encoder, "thread.name");
	encoder.build_id = add_text(&encoder, "process.executable.build_id.gnu");
	array_push(&encoder.attributes, NEW(&encoder, Attribute, ATTRIBUTE));
	array_push(&encoder.stacks, NEW(&encoder, Stack, STACK));
	add_mappings(&encoder, &dictionary);
	add_functions(&encoder, &dictionary);
	add_locations(&encoder, &dictionary);
	for (size_t i = 0; i < profile->n_sample; i++)
		add_sample(&encoder, profile->sample[i]);
	pack(&encoder, &dictionary, out);
	encoder_free(&encoder);
	return encoder.is_sound;
}

uint64_t otlp_count_rejected(const struct buffer *answer)
{
	Otlp__Response *response = otlp__response__unpack(NULL, answer->count, answer->items);
	int64_t count = response && response->partial_success
				? response->partial_success->rejected_profiles
				: 0;

	otlp__response__free_unpacked(response, NULL);
	return count > 0 ? (uint64_t)count : 0;
}
