#include "capture/bpf/augmenter.h"

#include "capture/bpf/augmented_piece.h"
#include "perfdata/augmented_args.h"

enum { COMMON_PID_OFFSET = 4 };

static void set_rule(struct copy_rule *rule, const struct argument *argument, const struct abi *abi)
{
	static const struct {
		enum copy_kind kind;
		uint8_t size;
	} by_type[] = {
		[ARGUMENT_PATH] = { COPY_TEXT, 0 },
		[ARGUMENT_TEXT] = { COPY_TEXT, 0 },
		[ARGUMENT_TEXTS] = { COPY_TEXTS, 0 },
		[ARGUMENT_ADDRESS] = { COPY_SIZED_BY_NEXT, LONGEST_COPIED_STRUCTURE },
		[ARGUMENT_TIME] = { COPY_BYTES, 0 },
		[ARGUMENT_TIME64] = { COPY_BYTES, 2 * sizeof(uint64_t) },
		[ARGUMENT_FLAGS_AHEAD] = { COPY_BYTES, sizeof(uint64_t) },
		[ARGUMENT_NEW_FDS] = { COPY_RESULT, 2 * sizeof(int32_t) },
	};

	rule->kinds[argument->slot] = (uint8_t)by_type[argument->type].kind;
	rule->sizes[argument->slot] = argument->type == ARGUMENT_TIME
					      ? (uint8_t)(2 * abi->word_size)
					      : by_type[argument->type].size;
}

static void make_rules(struct augmenter_rules *rules, struct syscall_table *calls,
		       enum abi_width width)
{
	for (int number = 0; number < USUAL_SYSCALL_NUMBERS; number++) {
		const struct syscall_type *type = syscall_table_find(calls, width, number);
		struct copy_rule *rule = &rules->by_number[width][number];

		for (size_t i = 0; i < type->signature.count && syscall_table_needs(calls, type);
		     i++) {
			set_rule(rule, &type->signature.arguments[i], type->abi);
			if (type->signature.arguments[i].type >= ARGUMENT_PATH)
				rules->widths_with_rule[number] |= (uint8_t)(1U << width);
		}
		rule->replaces_memory = type->signature.effect == EFFECT_EXECUTES;
	}
}

const char *augmenter_entry_point(enum syscall_half half)
{
	return half == SYSCALL_ENTRY ? "at_syscall_entry" : "at_syscall_exit";
}

struct kernel_program *augmenter_load(struct syscall_table *calls, uint64_t mark, int cpu_limit,
				      struct error *error)
{
	struct augmenter_rules *rules = allocate_zeroed(1, sizeof *rules);
	const char *entry_points[] = { augmenter_entry_point(SYSCALL_ENTRY),
				       augmenter_entry_point(SYSCALL_EXIT) };
	const struct map_size rings = { "rings", (uint32_t)cpu_limit };

	rules->mark = mark;
	make_rules(rules, calls, ABI_NATIVE);
	make_rules(rules, calls, ABI_COMPATIBLE);

	struct kernel_program *program = kernel_program_load(
		&(struct kernel_program_settings){ .object = OBJECT_AUGMENTER,
						   .entry_points = entry_points,
						   .entry_point_count = COUNT_OF(entry_points),
						   .constants = rules,
						   .constants_size = sizeof *rules,
						   .maps = &rings,
						   .map_count = 1 },
		error);

	free(rules);
	return program;
}

void augmented_assembly_add(struct augmented_assembly *assembly, struct cursor raw)
{
	struct cursor piece = cursor_split(&raw, 1, cursor_u32(&raw));
	const uint8_t *start = cursor_take(&piece, sizeof(struct augmented_piece_header));
	struct augmented_piece_header header;

	if (!start)
		return;
	memcpy(&header, start, sizeof header);
	if (!header.number || header.thread != assembly->thread)
		assembly->args.count = 0;
	assembly->thread = header.thread;
	augmented_args_add(&assembly->args, header.address, piece.at,
			   size_min(header.size, piece.left));
}

/* The program also runs for threads whose samples are filtered out. */
bool augmented_assembly_is_for(const struct augmented_assembly *assembly,
			       const struct sample *sample)
{
	struct cursor thread = cursor_slice(sample->raw, COMMON_PID_OFFSET, sizeof(uint32_t));

	return assembly->args.count && cursor_u32(&thread) == assembly->thread;
}
