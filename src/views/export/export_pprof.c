#include "views/export/export.h"

#ifdef HAVE_PROTOBUF
#include <pprof.pb-c.h>

struct exporter {
	struct stack_table *table;
	struct arena arena;
	struct interner texts, function_keys;
	struct map mapping_by_binary, location_by_own, column_by_event;
	ARRAY(Pprof__ValueType *) sample_types;
	ARRAY(Pprof__Sample *) samples;
	ARRAY(Pprof__Mapping *) mappings;
	ARRAY(Pprof__Location *) locations;
	ARRAY(Pprof__Function *) functions;
};

#define NEW(exporter, Type, TYPE)                                                                  \
	((Pprof__##Type *)arena_copy(&(exporter)->arena, &(Pprof__##Type)PPROF__##TYPE##__INIT,    \
				     sizeof(Pprof__##Type)))
#define NEW_LIST(exporter, list, count)                                                            \
	((list) = memset(arena_allocate(&(exporter)->arena, (count) * sizeof *(list)), 0,          \
			 (count) * sizeof *(list)))

static int64_t text_id(struct exporter *exporter, const char *text)
{
	return text ? intern(&exporter->texts, text, strlen(text)) : 0;
}

/* Processes share a binary's locations, so all are put where it was first mapped. */
static Pprof__Mapping *mapping_of(struct exporter *exporter, const struct binary *binary)
{
	uint32_t *index = map_slot(&exporter->mapping_by_binary, binary->id, 0);

	if (*index != MAP_ABSENT)
		return exporter->mappings.items[*index];

	Pprof__Mapping *mapping = NEW(exporter, Mapping, MAPPING);

	*index = (uint32_t)exporter->mappings.count;
	array_push(&exporter->mappings, mapping);
	mapping->id = exporter->mappings.count;
	mapping->memory_start = binary->origin.start;
	mapping->memory_limit = binary->origin.start + binary->origin.size;
	mapping->file_offset = binary->kind == BINARY_FILE ? binary->origin.file_offset : 0;
	mapping->filename = text_id(exporter, binary->long_name);
	mapping->build_id = text_id(exporter, build_id_text(&binary->build_id).hex);
	return mapping;
}

static uint64_t function_of(struct exporter *exporter, const struct frame *frame)
{
	const int64_t key[] = { text_id(exporter, frame->function),
				text_id(exporter, frame->file) };
	uint32_t index = intern(&exporter->function_keys, key, sizeof key);

	if (index == exporter->functions.count) {
		Pprof__Function *function = NEW(exporter, Function, FUNCTION);

		function->id = index + 1;
		function->name = key[0];
		function->filename = key[1];
		array_push(&exporter->functions, function);
	}
	return index + 1;
}

/* One without a name gets no line, so that a store can look it up by its build id. */
static void describe_location(struct exporter *exporter, Pprof__Location *out,
			      const struct location *location)
{
	Pprof__Mapping *mapping = location->binary ? mapping_of(exporter, location->binary) : NULL;

	out->address = location_is_cut(location) ? 0 : location->offset;
	if (mapping && binary_has_file_offsets(location->binary))
		out->address += mapping->memory_start - mapping->file_offset;
	out->mapping_id = mapping ? mapping->id : 0;
	NEW_LIST(exporter, out->line, location->names.count);
	for (size_t i = 0; i < location->names.count; i++) {
		const struct frame *frame = &location->names.frames[i];

		if (!frame->function)
			continue;

		Pprof__Line *line = out->line[out->n_line++] = NEW(exporter, Line, LINE);

		line->function_id = function_of(exporter, frame);
		line->line = frame->line;
		if (mapping) {
			mapping->has_functions = true;
			mapping->has_filenames |= frame->file != NULL;
			mapping->has_line_numbers = mapping->has_inline_frames =
				mapping->has_filenames;
		}
	}
}

static uint64_t location_of(struct exporter *exporter, uint32_t id)
{
	uint32_t *index = map_slot(&exporter->location_by_own, id, 0);

	if (*index == MAP_ABSENT) {
		Pprof__Location *location = NEW(exporter, Location, LOCATION);

		*index = (uint32_t)exporter->locations.count;
		array_push(&exporter->locations, location);
		location->id = exporter->locations.count;
		describe_location(exporter, location,
				  &exporter->table->session->locations->all.items[id]);
	}
	return *index + (uint64_t)1;
}

static Pprof__ValueType *add_sample_type(struct exporter *exporter, const char *name,
					 const char *unit)
{
	Pprof__ValueType *sample_type = NEW(exporter, ValueType, VALUE_TYPE);

	sample_type->type = text_id(exporter, name);
	sample_type->unit = text_id(exporter, unit);
	array_push(&exporter->sample_types, sample_type);
	return sample_type;
}

/* After the count of samples, there is one for each event that has any. */
static void add_sample_types(struct exporter *exporter)
{
	const struct session *session = exporter->table->session;

	add_sample_type(exporter, "samples", "count");
	array_for_each (entry, &exporter->table->shown)
		*map_slot(&exporter->column_by_event,
			  stack_table_context(exporter->table, *entry)->event, 0) = 0;
	for (uint32_t event = 0; event < session->recording->events.count; event++) {
		if (map_get(&exporter->column_by_event, event, 0) == MAP_ABSENT)
			continue;
		*map_slot(&exporter->column_by_event, event, 0) =
			(uint32_t)exporter->sample_types.count;
		add_sample_type(exporter, session_event_name(session, event),
				event_counts_nanoseconds(session->recording->events.items[event])
					? "nanoseconds"
				: event_is_of_heap(session->recording->events.items[event])
					? "bytes"
					: "count");
	}
}

static void add_label(struct exporter *exporter, Pprof__Sample *sample, const char *key,
		      const char *text, int64_t number)
{
	Pprof__Label *label = sample->label[sample->n_label++] = NEW(exporter, Label, LABEL);

	label->key = text_id(exporter, key);
	label->str = text_id(exporter, text);
	label->num = number;
}

static void add_sample(struct exporter *exporter, uint32_t entry)
{
	const struct sample_context *context = stack_table_context(exporter->table, entry);
	struct stack stack = stack_table_locations(exporter->table, entry);
	struct weight weight = exporter->table->tally.entries.items[entry].weight;
	Pprof__Sample *sample = NEW(exporter, Sample, SAMPLE);

	NEW_LIST(exporter, sample->location_id, stack.count);
	for (; sample->n_location_id < stack.count; sample->n_location_id++)
		sample->location_id[sample->n_location_id] =
			location_of(exporter, stack.locations[sample->n_location_id]);
	sample->n_value = exporter->sample_types.count;
	NEW_LIST(exporter, sample->value, sample->n_value);
	sample->value[0] = (int64_t)weight.samples;
	sample->value[map_get(&exporter->column_by_event, context->event, 0)] =
		(int64_t)weight.period;
	NEW_LIST(exporter, sample->label, 3);
	add_label(exporter, sample, "thread", context->comm, 0);
	add_label(exporter, sample, "pid", NULL, context->thread->pid);
	add_label(exporter, sample, "tid", NULL, context->thread->tid);
	array_push(&exporter->samples, sample);
}

/* pprof takes the first mapping for the program. */
static void add_program(struct exporter *exporter)
{
	array_for_each (binary, &exporter->table->session->catalog->binaries)
		if ((*binary)->kind == BINARY_FILE) {
			mapping_of(exporter, *binary);
			return;
		}
}

static void describe_period(const struct exporter *exporter, Pprof__Profile *profile)
{
	const struct recording *recording = exporter->table->session->recording;
	int64_t total = 0, count = 0;

	profile->duration_nanos =
		(int64_t)(recording->last_sample_time - recording->first_sample_time);
	if (exporter->sample_types.count < 2)
		return;
	array_for_each (sample, &exporter->samples)
		if ((*sample)->value[1] > 0 &&
		    !__builtin_add_overflow(total, (*sample)->value[1], &total))
			count += (*sample)->value[0];
	profile->period_type = exporter->sample_types.items[1];
	profile->default_sample_type = profile->period_type->type;
	profile->period = count ? total / count : 0;
}

static void pack(struct exporter *exporter, struct buffer *out)
{
	Pprof__Profile profile = PPROF__PROFILE__INIT;

	profile.n_sample_type = exporter->sample_types.count;
	profile.sample_type = exporter->sample_types.items;
	profile.n_sample = exporter->samples.count;
	profile.sample = exporter->samples.items;
	profile.n_mapping = exporter->mappings.count;
	profile.mapping = exporter->mappings.items;
	profile.n_location = exporter->locations.count;
	profile.location = exporter->locations.items;
	profile.n_function = exporter->functions.count;
	profile.function = exporter->functions.items;
	NEW_LIST(exporter, profile.string_table, exporter->texts.values.count);
	array_for_each (text, &exporter->texts.values)
		profile.string_table[profile.n_string_table++] = (char *)text->bytes;
	describe_period(exporter, &profile);

	size_t size = pprof__profile__get_packed_size(&profile);

	pprof__profile__pack(&profile, array_extend(out, size));
}

bool export_pprof_is_available(struct error *error)
{
	(void)error;
	return true;
}

void export_pprof(struct buffer *out, struct stack_table *table)
{
	struct exporter exporter = { .table = table };

	text_id(&exporter, "");
	add_sample_types(&exporter);
	add_program(&exporter);
	array_for_each (entry, &table->shown)
		add_sample(&exporter, *entry);
	pack(&exporter, out);
	arena_free(&exporter.arena);
	interner_free(&exporter.texts);
	interner_free(&exporter.function_keys);
	map_free(&exporter.mapping_by_binary);
	map_free(&exporter.location_by_own);
	map_free(&exporter.column_by_event);
	array_free(&exporter.sample_types);
	array_free(&exporter.samples);
	array_free(&exporter.mappings);
	array_free(&exporter.locations);
	array_free(&exporter.functions);
}
#else
bool export_pprof_is_available(struct error *error)
{
	return fail(
		error,
		"this plumb was built without pprof's format; libprotobuf-c-dev and protobuf-c-compiler enable it");
}

void export_pprof(struct buffer *out, struct stack_table *table)
{
	(void)out;
	(void)table;
	abort();
}
#endif
