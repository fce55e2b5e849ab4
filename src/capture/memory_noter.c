#include "capture/memory_noter.h"

#include "capture/note_piece.h"
#include "perfdata/memory_notes.h"

enum { COMMON_PID_OFFSET = 4 };

static void set_rule(struct note_rule *rule, const struct argument *argument, const struct abi *abi)
{
	static const struct {
		enum note_kind kind;
		uint8_t size;
	} by_type[] = {
		[ARGUMENT_PATH] = { NOTE_TEXT, 0 },
		[ARGUMENT_TEXT] = { NOTE_TEXT, 0 },
		[ARGUMENT_TEXTS] = { NOTE_TEXTS, 0 },
		[ARGUMENT_ADDRESS] = { NOTE_SIZED_BY_NEXT, LONGEST_NOTED_STRUCTURE },
		[ARGUMENT_TIME] = { NOTE_BYTES, 0 },
		[ARGUMENT_TIME64] = { NOTE_BYTES, 2 * sizeof(uint64_t) },
		[ARGUMENT_FLAGS_AHEAD] = { NOTE_BYTES, sizeof(uint64_t) },
		[ARGUMENT_NEW_FDS] = { NOTE_RESULT, 2 * sizeof(int32_t) },
	};

	rule->kinds[argument->slot] = (uint8_t)by_type[argument->type].kind;
	rule->sizes[argument->slot] = argument->type == ARGUMENT_TIME
					      ? (uint8_t)(2 * abi->word_size)
					      : by_type[argument->type].size;
}

static void make_rules(struct memory_noter_rules *rules, struct call_table *calls,
		       enum abi_width width)
{
	for (int number = 0; number < USUAL_CALL_NUMBERS; number++) {
		const struct call_type *type = call_table_find(calls, width, number);
		struct note_rule *rule = &rules->by_number[width][number];

		for (size_t i = 0; i < type->signature.count && call_table_needs(calls, type);
		     i++) {
			set_rule(rule, &type->signature.arguments[i], type->abi);
			if (type->signature.arguments[i].type >= ARGUMENT_PATH)
				rules->widths_with_rule[number] |= (uint8_t)(1U << width);
		}
		rule->replaces_memory = type->signature.effect == EFFECT_EXECUTES;
	}
}

const char *memory_noter_entry_point(enum call_half half)
{
	return half == CALL_ENTRY ? "at_call_entry" : "at_call_exit";
}

struct kernel_program *memory_noter_load(struct call_table *calls, uint64_t mark, int cpu_limit,
					 struct error *error)
{
	struct memory_noter_rules *rules = allocate_zeroed(1, sizeof *rules);
	const char *entry_points[] = { memory_noter_entry_point(CALL_ENTRY),
				       memory_noter_entry_point(CALL_EXIT) };
	const struct map_size rings = { "rings", (uint32_t)cpu_limit };

	rules->mark = mark;
	make_rules(rules, calls, ABI_NATIVE);
	make_rules(rules, calls, ABI_COMPATIBLE);

	struct kernel_program *program = kernel_program_load(
		&(struct kernel_program_settings){ .object = OBJECT_MEMORY_NOTER,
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

void note_assembly_add(struct note_assembly *assembly, struct cursor raw)
{
	struct cursor piece = cursor_split(&raw, 1, cursor_u32(&raw));
	const uint8_t *start = cursor_take(&piece, sizeof(struct note_piece_header));
	struct note_piece_header header;

	if (!start)
		return;
	memcpy(&header, start, sizeof header);
	if (!header.number || header.thread != assembly->thread)
		assembly->notes.count = 0;
	assembly->thread = header.thread;
	memory_notes_add(&assembly->notes, header.address, piece.at,
			 size_min(header.size, piece.left));
}

/* The program also runs for threads whose samples are filtered out. */
bool note_assembly_is_for(const struct note_assembly *assembly, const struct sample *sample)
{
	struct cursor thread = cursor_slice(sample->raw, COMMON_PID_OFFSET, sizeof(uint32_t));

	return assembly->notes.count && cursor_u32(&thread) == assembly->thread;
}
