#include "analysis/memory/sample_data.h"

#include "machine/locations/variables.h"

#include <inttypes.h>

void sample_data_add_name(struct buffer *out, const struct machine *machine,
			  const struct resolved_sample *resolved, uint64_t address)
{
	struct arena arena = { 0 };
	const char *name =
		variable_at(machine, owner_of_data(machine, resolved->thread->process, address),
			    address, &arena);

	if (*name)
		buffer_add_text(out, name);
	else
		buffer_format(out, "%#.16" PRIx64, address);
	arena_free(&arena);
}

const char *sample_data_object(const struct machine *machine,
			       const struct resolved_sample *resolved)
{
	const uint64_t address = resolved->sample.address;

	return data_object_at(machine, owner_of_data(machine, resolved->thread->process, address),
			      address);
}

struct data_access sample_data_access(const struct machine *machine,
				      const struct resolved_sample *resolved)
{
	const struct sample *sample = &resolved->sample;
	const struct process *process = resolved->thread->process;
	const struct static_data data =
		sample->address && !event_is_of_branches(sample->event)
			? static_data_at(machine, owner_of_data(machine, process, sample->address),
					 sample->address)
			: (struct static_data){ 0 };
	const struct data_access of_static =
		data.binary ? data_access_of_static(data.binary, data.address)
			    : (struct data_access){ 0 };
	const struct mapping *code = mappings_find(&process->mappings, sample->ip);
	struct binary *binary = sample_in_kernel(sample)
					? machine_kernel_binary_at(machine, sample->ip)
				: code ? code->binary
				       : NULL;

	/* A fault on fetching an instruction is no access of that instruction's. */
	if (of_static.type || !binary ||
	    (attr_is_page_fault(&sample->event->attr) && sample->address - sample->ip < 16))
		return of_static;
	return data_access_of_instruction(
		binary, sample->ip + (sample_in_kernel(sample) ? 0 : code->to_offset));
}

const char *data_access_type_name(struct data_access access)
{
	return access.type	    ? access.type->name
	       : access.is_of_stack ? "(stack operation)"
				    : "(unknown)";
}

void data_access_add_field(struct buffer *out, struct data_access access)
{
	buffer_add_text(out, data_access_type_name(access));
	if (!access.type)
		return;
	buffer_format(out, " +%#" PRIx64 " (", access.offset);

	const size_t start = out->count;

	data_type_add_path(out, access.type, access.offset);
	buffer_add_text(out, out->count > start ? ")" : "no field)");
}

static enum verdict weigh(void *context, struct resolved_sample *resolved, struct error *error)
{
	const uint64_t weight = sample_extras(&resolved->sample, resolved->stored_as).costs[0];

	(void)context;
	(void)error;
	resolved->sample.period = weight ? weight : 1;
	return VERDICT_KEEP;
}

struct stage sample_weights_stage(void)
{
	return (struct stage){ .take_resolved = weigh };
}
