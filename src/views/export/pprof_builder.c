#include "views/export/pprof_builder.h"

#include "analysis/profile/frame_names.h"

#include <pprof.pb-c.h>

struct pprof_builder {
	const struct locations *own;
	enum pprof_unnamed unnamed;
	struct arena arena;
	struct interner texts, function_keys, sample_keys;
	struct map mapping_by_binary;
	ARRAY(uint32_t) id_by_location; /* or 0 */
	struct buffer key;
	int64_t total_count, total_period;
	ARRAY(Pprof__ValueType *) sample_types;
	ARRAY(Pprof__Sample *) samples;
	ARRAY(Pprof__Mapping *) mappings;
	ARRAY(Pprof__Location *) locations;
	ARRAY(Pprof__Function *) functions;
};

#define NEW(builder, Type, TYPE)                                                                   \
	((Pprof__##Type *)arena_copy(&(builder)->arena, &(Pprof__##Type)PPROF__##TYPE##__INIT,     \
				     sizeof(Pprof__##Type)))
#define NEW_LIST(builder, list, count)                                                             \
	((list) = memset(arena_allocate(&(builder)->arena, (count) * sizeof *(list)), 0,           \
			 (count) * sizeof *(list)))

static int64_t text_id(struct pprof_builder *builder, const char *text)
{
	return text ? intern(&builder->texts, text, strlen(text)) : 0;
}

/* Processes share a binary's locations, so all are put where it was first mapped. */
static Pprof__Mapping *mapping_of(struct pprof_builder *builder, const struct binary *binary)
{
	uint32_t *index = map_slot(&builder->mapping_by_binary, binary->id, 0);

	if (*index != MAP_ABSENT)
		return builder->mappings.items[*index];

	Pprof__Mapping *mapping = NEW(builder, Mapping, MAPPING);

	*index = (uint32_t)builder->mappings.count;
	array_push(&builder->mappings, mapping);
	mapping->id = builder->mappings.count;
	mapping->memory_start = binary->origin.start;
	mapping->memory_limit = binary->origin.start + binary->origin.size;
	mapping->file_offset = binary->kind == BINARY_FILE ? binary->origin.file_offset : 0;
	mapping->filename = text_id(builder, binary->long_name);
	mapping->build_id = text_id(builder, build_id_text(&binary->build_id).hex);
	return mapping;
}

static uint64_t function_of(struct pprof_builder *builder, const struct frame *frame)
{
	const int64_t key[] = { text_id(builder, frame->function), text_id(builder, frame->file) };
	uint32_t index = intern(&builder->function_keys, key, sizeof key);

	if (index == builder->functions.count) {
		Pprof__Function *function = NEW(builder, Function, FUNCTION);

		function->id = index + 1;
		function->name = key[0];
		function->filename = key[1];
		array_push(&builder->functions, function);
	}
	return index + 1;
}

static void describe_location(struct pprof_builder *builder, Pprof__Location *out, uint32_t id)
{
	const struct location *location = &builder->own->all.items[id];
	Pprof__Mapping *mapping = location->binary ? mapping_of(builder, location->binary) : NULL;

	out->address = location_is_cut(location) ? 0 : location->offset;
	if (mapping && binary_has_file_offsets(location->binary))
		out->address += mapping->memory_start - mapping->file_offset;
	out->mapping_id = mapping ? mapping->id : 0;
	NEW_LIST(builder, out->line, location->names.count);
	for (uint32_t i = 0; i < location->names.count; i++) {
		struct frame frame = location->names.frames[i];

		if (builder->unnamed == UNNAMED_BY_BINARY)
			frame.function = name_frame(builder->own, (struct frame_ref){ id, i },
						    &builder->arena)
						 .function;
		if (!frame.function)
			continue;

		Pprof__Line *line = out->line[out->n_line++] = NEW(builder, Line, LINE);

		line->function_id = function_of(builder, &frame);
		line->line = frame.line;
		if (mapping) {
			mapping->has_functions = true;
			mapping->has_filenames |= frame.file != NULL;
			mapping->has_line_numbers = mapping->has_inline_frames =
				mapping->has_filenames;
		}
	}
}

uint64_t pprof_builder_location(struct pprof_builder *builder, uint32_t id)
{
	array_grow_zeroed(&builder->id_by_location, id + (size_t)1);
	if (!builder->id_by_location.items[id]) {
		Pprof__Location *location = NEW(builder, Location, LOCATION);

		array_push(&builder->locations, location);
		location->id = builder->id_by_location.items[id] =
			(uint32_t)builder->locations.count;
		describe_location(builder, location, id);
	}
	return builder->id_by_location.items[id];
}

struct pprof_builder *pprof_builder_new(const struct locations *locations,
					enum pprof_unnamed unnamed)
{
	struct pprof_builder *builder = allocate_zeroed(1, sizeof *builder);

	builder->own = locations;
	builder->unnamed = unnamed;
	text_id(builder, "");
	return builder;
}

void pprof_builder_add_type(struct pprof_builder *builder, const char *name, const char *unit)
{
	Pprof__ValueType *sample_type = NEW(builder, ValueType, VALUE_TYPE);

	sample_type->type = text_id(builder, name);
	sample_type->unit = text_id(builder, unit);
	array_push(&builder->sample_types, sample_type);
}

void pprof_builder_add_binary(struct pprof_builder *builder, const struct binary *binary)
{
	mapping_of(builder, binary);
}

static Pprof__Label label_of(struct pprof_builder *builder, const struct pprof_label *given)
{
	Pprof__Label label = PPROF__LABEL__INIT;

	label.key = text_id(builder, given->key);
	label.str = text_id(builder, given->text);
	label.num = given->number;
	return label;
}

static void add_to_totals(struct pprof_builder *builder, const int64_t *values)
{
	if (builder->sample_types.count >= 2 && values[1] > 0 &&
	    !__builtin_add_overflow(builder->total_period, values[1], &builder->total_period))
		builder->total_count += values[0];
}

void pprof_builder_pass_sample(struct pprof_builder *builder, struct buffer *out, struct cursor ids,
			       int64_t *values, const struct pprof_label *labels,
			       size_t label_count)
{
	Pprof__Label own_labels[MOST_PASSED_LABELS], *label_list[MOST_PASSED_LABELS];
	Pprof__PackedSample sample = PPROF__PACKED_SAMPLE__INIT, *only = &sample;
	Pprof__PackedProfile profile = PPROF__PACKED_PROFILE__INIT;

	for (size_t i = 0; i < label_count; i++)
		*(label_list[i] = &own_labels[i]) = label_of(builder, &labels[i]);
	sample.location_ids = (ProtobufCBinaryData){ ids.left, (uint8_t *)ids.at };
	sample.n_value = builder->sample_types.count;
	sample.value = values;
	sample.n_label = label_count;
	sample.label = label_list;
	profile.n_sample = 1;
	profile.sample = &only;

	size_t size = pprof__packed_profile__get_packed_size(&profile);

	pprof__packed_profile__pack(&profile, array_extend(out, size));
	add_to_totals(builder, values);
}

static void add_sample(struct pprof_builder *builder, struct stack stack,
		       const struct pprof_label *labels, size_t label_count)
{
	Pprof__Sample *sample = NEW(builder, Sample, SAMPLE);

	sample->n_location_id = stack.count;
	NEW_LIST(builder, sample->location_id, stack.count);
	for (size_t i = 0; i < stack.count; i++)
		sample->location_id[i] = pprof_builder_location(builder, stack.locations[i]);
	sample->n_value = builder->sample_types.count;
	NEW_LIST(builder, sample->value, sample->n_value);
	sample->n_label = label_count;
	NEW_LIST(builder, sample->label, label_count);
	for (size_t i = 0; i < label_count; i++)
		*(sample->label[i] = NEW(builder, Label, LABEL)) = label_of(builder, &labels[i]);
	array_push(&builder->samples, sample);
}

int64_t *pprof_builder_sample(struct pprof_builder *builder, struct stack stack,
			      const struct pprof_label *labels, size_t label_count)
{
	struct buffer *key = &builder->key;

	key->count = 0;
	buffer_add_u64(key, stack.count);
	buffer_add(key, stack.locations, stack.count * sizeof *stack.locations);
	for (size_t i = 0; i < label_count; i++) {
		buffer_add_u32(key, (uint32_t)text_id(builder, labels[i].key));
		buffer_add_u64(key, (uint64_t)(labels[i].text ? text_id(builder, labels[i].text)
							      : labels[i].number));
	}

	uint32_t index = intern(&builder->sample_keys, key->items, key->count);

	if (index == builder->samples.count)
		add_sample(builder, stack, labels, label_count);
	return builder->samples.items[index]->value;
}

static void describe_period(struct pprof_builder *builder, Pprof__Profile *profile)
{
	if (builder->sample_types.count < 2)
		return;
	array_for_each (sample, &builder->samples)
		add_to_totals(builder, (*sample)->value);
	profile->period_type = builder->sample_types.items[1];
	profile->default_sample_type = profile->period_type->type;
	profile->period = builder->total_count ? builder->total_period / builder->total_count : 0;
}

void pprof_builder_finish(struct pprof_builder *builder, uint64_t start, uint64_t duration,
			  struct buffer *out)
{
	Pprof__Profile profile = PPROF__PROFILE__INIT;

	profile.time_nanos = (int64_t)start;
	profile.duration_nanos = (int64_t)duration;
	profile.n_sample_type = builder->sample_types.count;
	profile.sample_type = builder->sample_types.items;
	profile.n_sample = builder->samples.count;
	profile.sample = builder->samples.items;
	profile.n_mapping = builder->mappings.count;
	profile.mapping = builder->mappings.items;
	profile.n_location = builder->locations.count;
	profile.location = builder->locations.items;
	profile.n_function = builder->functions.count;
	profile.function = builder->functions.items;
	NEW_LIST(builder, profile.string_table, builder->texts.values.count);
	array_for_each (text, &builder->texts.values)
		profile.string_table[profile.n_string_table++] = (char *)text->bytes;
	describe_period(builder, &profile);

	size_t size = pprof__profile__get_packed_size(&profile);

	pprof__profile__pack(&profile, array_extend(out, size));
	arena_free(&builder->arena);
	interner_free(&builder->texts);
	interner_free(&builder->function_keys);
	interner_free(&builder->sample_keys);
	map_free(&builder->mapping_by_binary);
	array_free(&builder->id_by_location);
	array_free(&builder->key);
	array_free(&builder->sample_types);
	array_free(&builder->samples);
	array_free(&builder->mappings);
	array_free(&builder->locations);
	array_free(&builder->functions);
	free(builder);
}
