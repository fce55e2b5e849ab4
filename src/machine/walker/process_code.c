#include "machine/walker/process_code.h"

#include "binary/image/image.h"
#include "binary/rules/rules.h"
#include "machine/state/generated_code.h"

static const struct mapping *mapping_at(void *process, uint64_t address)
{
	return mappings_find(&((struct process *)process)->mappings, address);
}

static const struct unwind_rule *find_rule(void *process, uint64_t address)
{
	static const struct unwind_rule unmapped = { .kind = RULE_NOT_CODE };
	const struct mapping *mapping = mapping_at(process, address);

	return mapping ? rules_at(mapping->binary, address + mapping->to_offset) : &unmapped;
}

/* Generated code may push any address to return to, as HotSpot's interpreter does. */
static bool follows_call(void *process, uint64_t address)
{
	const struct mapping *mapping = mapping_at(process, address - 1);

	if (mapping && !image_has_code(mapping->binary))
		return true;
	return mapping && rules_follows_call(mapping->binary, address + mapping->to_offset);
}

/* Where records were lost, what the process has now may not be the code that was sampled. */
static bool is_only_in_process(const struct mapping *mapping)
{
	return mapping && !image_has_code(mapping->binary) &&
	       !text_equals(mapping->binary->origin.path, UNKNOWN_CODE_NAME);
}

static const struct unwind_rule *infer_rule(void *context, uint64_t pc, bool after_call)
{
	struct process *process = context;
	const struct mapping *mapping = mapping_at(process, pc - after_call);

	if (is_only_in_process(mapping))
		return generated_code_infer_rule(process, process->arch, pc, after_call);
	return mapping ? rules_infer(mapping->binary, pc - after_call + mapping->to_offset,
				     after_call)
		       : NULL;
}

static bool starts_fiber(void *process, uint64_t address)
{
	const struct mapping *mapping = mapping_at(process, address);

	return mapping && rules_starts_fiber(mapping->binary, address + mapping->to_offset);
}

static uint64_t function_start(void *process, uint64_t address)
{
	const struct mapping *mapping = mapping_at(process, address);
	uint64_t start =
		mapping ? rules_function_start(mapping->binary, address + mapping->to_offset) : 0;

	return start ? start - mapping->to_offset : 0;
}

static uint64_t call_target(void *context, uint64_t return_address)
{
	struct process *process = context;
	const struct mapping *mapping = mapping_at(process, return_address - 1);

	if (is_only_in_process(mapping))
		return generated_code_call_target(process, process->arch, return_address);

	uint64_t target =
		mapping ? rules_call_target(mapping->binary, return_address + mapping->to_offset)
			: 0;

	return target ? target - mapping->to_offset : 0;
}

struct address_space process_code(struct process *process, const struct arch *arch)
{
	const struct mappings *mappings = &process->mappings;

	process->arch = arch;
	return (struct address_space){
		.version = mappings->version,
		.context = process,
		.find_rule = find_rule,
		.follows_call = follows_call,
		.infer_rule = infer_rule,
		.starts_fiber = starts_fiber,
		.function_start = function_start,
		.call_target = call_target,
		.end_of_code = mappings_end(mappings),
	};
}
