#include "plugins/dlfilter_services.h"

#include "binary/files/locate.h"

/* They must be aligned, and in the host's byte order. */
static void copy_lists(struct dlfilter_context *context, const struct sample *sample)
{
	context->chain.count = context->branches.count = 0;
	for (struct cursor chain = sample->chain; chain.left;)
		array_push(&context->chain, cursor_u64(&chain));
	for (struct cursor branches = sample->branches; branches.left;) {
		struct branch branch = branch_next(&branches);
		unsigned type = branch.type < PERF_BR_MAX ? branch.type : PERF_BR_EXTEND_ABI;
		unsigned newer_type =
			branch.type < PERF_BR_MAX ? 0 : branch.type - (unsigned)PERF_BR_MAX;
		struct perf_branch_entry entry = { .from = branch.from,
						   .to = branch.to,
						   .mispred = branch.mispredicted,
						   .predicted = branch.predicted,
						   .in_tx = branch.in_transaction,
						   .abort = branch.aborted,
						   .cycles = branch.cycles };

		entry.type = type & 0xf;
		entry.new_type = newer_type & 0xf;
		array_push(&context->branches, entry);
	}
}

void dlfilter_context_set_sample(struct dlfilter_context *context,
				 const struct resolved_sample *resolved, bool passes_filters)
{
	const struct sample *sample = &resolved->sample;
	struct sample_extras extras = sample_extras(sample, resolved->stored_as);
	const struct traced traced = sample->traced ? *sample->traced : (struct traced){ 0 };
	bool has_three_weights = resolved->stored_as->attr.sample_type & PERF_SAMPLE_WEIGHT_STRUCT;

	copy_lists(context, sample);
	context->resolved = resolved;
	context->passes_filters = passes_filters;
	context->sample = (struct dlfilter_sample){
		.size = sizeof context->sample,
		.instruction_latency = (uint16_t)(has_three_weights ? extras.weight >> 32 : 0),
		.pipeline_cycles = (uint16_t)(has_three_weights ? extras.weight >> 48 : 0),
		.ip = sample->ip,
		.pid = sample->pid,
		.tid = sample->tid,
		.time = sample->time,
		.address = sample->address,
		.id = extras.id,
		.stream_id = extras.stream_id,
		.period = sample->period,
		.weight = has_three_weights ? (uint32_t)extras.weight : extras.weight,
		.transaction = extras.transaction,
		.cpu = sample->cpu,
		.data_source = extras.data_source,
		.physical_address = extras.physical_address,
		.data_page_size = extras.data_page_size,
		.code_page_size = extras.code_page_size,
		.cgroup = extras.cgroup,
		.mode = sample->misc & PERF_RECORD_MISC_CPUMODE_MASK,
		.address_has_symbol = (sample->event->attr.sample_type & PERF_SAMPLE_ADDR) &&
				      (attr_is_page_fault(&sample->event->attr) ||
				       event_is_of_branches(sample->event)),
		.traced_instructions = traced.instructions,
		.traced_cycles = traced.cycles,
		.branch_flags = traced.flags,
		.misc = sample->misc & (uint16_t)~STOP_REASON_MASK,
		.raw_size = (uint32_t)sample->raw.left,
		.raw = sample->raw.at,
		.branch_count = context->branches.count,
		.branches = context->branches.count ? context->branches.items : NULL,
		.chain_length = context->chain.count,
		.chain = context->chain.count ? context->chain.items : NULL,
		.event = sample->event->name,
		.guest_cpu = -1,
	};
}

static void describe_symbol(struct dlfilter_place *place, struct locations *locations, uint32_t id)
{
	static const uint8_t bindings[] = { [BINDING_WEAK] = STB_WEAK,
					    [BINDING_LOCAL] = STB_LOCAL,
					    [BINDING_GLOBAL] = STB_GLOBAL };
	struct frame_list names = locations_names(locations, id);
	const struct frame *frame = &names.frames[names.count - 1];
	struct symbol_place symbol = symbols_at(locations->all.items[id].binary, place->offset);

	if (!frame->function)
		return;
	place->symbol = frame->function;
	place->symbol_offset = (uint32_t)frame->symbol_offset;
	place->symbol_start = place->offset - frame->symbol_offset;
	place->symbol_end = symbol.name ? place->symbol_start + symbol.size : place->offset + 1;
	place->binding = symbol.name ? bindings[symbol.binding] : STB_GLOBAL;
}

static struct dlfilter_place describe(const struct dlfilter_context *context, uint32_t id)
{
	struct locations *locations = context->session->locations;
	const struct location *location = &locations->all.items[id];
	struct binary *binary = location->binary;
	struct dlfilter_place place = { .size = sizeof place,
					.offset = location->offset,
					.is_in_kernel = location->in_kernel };

	if (!binary)
		return place;
	describe_symbol(&place, locations, id);

	const struct elf_file *code =
		binary_has_file_offsets(binary) ? locate_part(binary, PART_CODE) : NULL;

	place.binary = binary->long_name;
	place.is_64_bit = code ? elf_file_word_size(code) == 8 : binary->origin.start > UINT32_MAX;
	place.build_id = binary->build_id.bytes;
	place.build_id_size = binary->build_id.size;
	return place;
}

static uint32_t location_of(const struct dlfilter_context *context, uint64_t address)
{
	return locations_of_branch(context->session->locations, context->resolved->thread->process,
				   address, NOT_A_BRANCH);
}

static const struct dlfilter_place *place_of_sample(void *opaque)
{
	struct dlfilter_context *context = opaque;

	if (!context->resolved)
		return NULL;
	context->place_of_sample = describe(context, context->resolved->location);
	context->place_of_sample.is_filtered_out = !context->passes_filters;
	context->place_of_sample.comm = context->resolved->thread->comm;
	return &context->place_of_sample;
}

static const struct dlfilter_place *place_of_address(void *opaque)
{
	struct dlfilter_context *context = opaque;

	if (!context->resolved || !context->sample.address_has_symbol)
		return NULL;
	context->place_of_address =
		describe(context, location_of(context, context->sample.address));
	return &context->place_of_address;
}

static char **arguments(void *opaque, int *count)
{
	const struct dlfilter_context *context = opaque;

	if (!count)
		return NULL;
	*count = context->argument_count;
	return context->arguments;
}

/* The filter says how long its own structure is. */
static int32_t resolve(void *opaque, uint64_t address, struct dlfilter_place *place)
{
	const struct dlfilter_context *context = opaque;

	if (!context->resolved || !place || !place->size)
		return -1;

	struct dlfilter_place found = describe(context, location_of(context, address));

	found.size = place->size;
	memcpy(place, &found, size_min(found.size, sizeof found));
	return 0;
}

static int32_t read_code(void *opaque, uint64_t address, void *bytes, uint32_t size)
{
	const struct dlfilter_context *context = opaque;

	if (!context->resolved)
		return -1;

	uint32_t id = location_of(context, address);
	const struct location *location = &context->session->locations->all.items[id];
	struct cursor code = location->binary ? symbols_code_at(location->binary, location->offset,
								size_min(size, INT32_MAX))
					      : (struct cursor){ 0 };

	if (!code.left)
		return -1;
	memcpy(bytes, code.at, code.left);
	return (int32_t)code.left;
}

static const uint8_t *instruction(void *opaque, uint32_t *size)
{
	struct dlfilter_context *context = opaque;

	if (!size)
		return NULL;
	*size = 0;
	if (!context->resolved)
		return NULL;

	const struct location *location =
		&context->session->locations->all.items[context->resolved->location];
	struct cursor code = location->binary ? symbols_code_at(location->binary, location->offset,
								LONGEST_INSTRUCTION)
					      : (struct cursor){ 0 };
	struct decoded_instruction decoded;
	struct error error;

	if (!code.left)
		return NULL;
	if (!context->disassembler)
		context->disassembler = disassembler_new();

	struct code_style style = {
		&locate_part(location->binary, PART_CODE)->header,
		.is_thumb = symbols_at(location->binary, location->offset).arm_mode == MODE_THUMB
	};

	if (!disassembler_choose(context->disassembler, style, &error) ||
	    !disassembler_decode(context->disassembler, code, context->sample.ip, &decoded))
		return NULL;
	*size = decoded.size;
	return memcpy(context->instruction, code.at, decoded.size);
}

static const char *source_line(void *opaque, uint32_t *line)
{
	const struct dlfilter_context *context = opaque;

	if (!context->resolved || !line)
		return NULL;

	const struct frame *innermost =
		locations_lines(context->session->locations, context->resolved->location).frames;

	*line = innermost->line;
	return innermost->file;
}

static const struct perf_event_attr *attr(void *opaque)
{
	const struct dlfilter_context *context = opaque;

	return context->resolved ? &context->resolved->sample.event->attr : NULL;
}

/* What a place points to lasts as long as the session. */
static void release_place(void *context, struct dlfilter_place *place)
{
	(void)context;
	(void)place;
}

const struct dlfilter_services dlfilter_services = {
	place_of_sample, place_of_address, arguments, resolve, instruction, source_line, attr,
	read_code,	 release_place,
};

void dlfilter_context_free(struct dlfilter_context *context)
{
	disassembler_free(context->disassembler);
	array_free(&context->chain);
	array_free(&context->branches);
}
