#include "machine/process_code.h"

#include "binary/image.h"

static const struct mapping *mapping_at(void *process, uint64_t address)
{
	return mappings_find(&((struct process *)process)->mappings, address);
}

static const struct unwind_rule *find_rule(void *process, uint64_t address)
{
	static const struct unwind_rule unmapped = { .kind = RULE_NOT_CODE };
	const struct mapping *mapping = mapping_at(process, address);

	return mapping ? image_rule_at(mapping->binary, address + mapping->to_offset) : &unmapped;
}

static bool follows_call(void *process, uint64_t address)
{
	const struct mapping *mapping = mapping_at(process, address - 1);

	return mapping && image_follows_call(mapping->binary, address + mapping->to_offset);
}

static bool read_code(void *process, uint64_t address, uint8_t *bytes)
{
	const struct mapping *mapping = mapping_at(process, address);

	return mapping && image_read_code(mapping->binary, address + mapping->to_offset, bytes);
}

struct address_space process_code(struct process *process)
{
	const struct mappings *mappings = &process->mappings;

	return (struct address_space){
		.version = mappings->version,
		.context = process,
		.find_rule = find_rule,
		.follows_call = follows_call,
		.read_code = read_code,
		.end_of_code = mappings_end(mappings),
	};
}
