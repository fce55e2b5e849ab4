#include "unwind/read_ahead.h"

#include "base/array.h"
#include "base/map.h"
#include "unwind/symbolic.h"

enum { MOST_INSTRUCTIONS = 8192, MOST_PATHS = 256 };

struct path {
	uint64_t address;
	uint8_t if_then; /* the rest of a Thumb IT block */
	uint8_t assumed; /* the condition that is taken to hold, since the last instruction without
			  */
	struct symbolic state;
};

struct paths {
	struct path *items;
	size_t count, capacity;
};

struct search {
	struct code_reader *code;
	const struct call_rows *calls;
	struct frame_row *row;
	bool found, reached_root;
	size_t instructions_left;
	struct map visited;
	struct paths branches;
	/* What follows a call may be other code or data, if the call never returns. So these wait
	 * until no other path is left, and go oldest first. */
	struct paths after_calls;
	size_t after_calls_taken;
};

static bool visit(struct search *search, uint64_t address)
{
	uint32_t *mark = map_slot(&search->visited, address, 0);
	bool is_new = *mark == MAP_ABSENT;

	*mark = 0;
	return is_new;
}

static void keep_for_later(struct paths *paths, const struct path *path)
{
	if (paths->count < MOST_PATHS)
		array_push(paths, *path);
}

static void reach_call(struct search *search, struct path *path)
{
	const struct arch *arch = path->state.arch;
	struct frame_row at_call;

	if (!search->calls->find(search->calls->context, path->address, &at_call)) {
		symbolic_clobber(&path->state, ~arch->preserved);
		if (visit(search, path->address))
			keep_for_later(&search->after_calls, path);
	} else if (frame_row_is_root(&at_call)) {
		search->reached_root = true;
	} else {
		search->found = symbolic_unwind(&path->state, &at_call) &&
				symbolic_to_row(&path->state, search->row);
	}
}

/* Other jumps stay in the function, or cannot be told from those that do. */
static void reach_jump_to_register(struct search *search, struct symbolic *state,
				   const struct instruction *instruction)
{
	const struct arch *arch = state->arch;
	uint8_t number = instruction->jump_register;
	struct value target = number < REGISTER_COUNT ? state->registers[number]
						      : (struct value){ .base = BASE_UNKNOWN };
	bool goes_through_got = target.base == BASE_ZERO && target.is_loaded;
	bool follows_epilogue = state->registers[arch->link].is_loaded;
	bool pops_target =
		number == arch->pc && instruction->transfer.loads &&
		(instruction->transfer.base == arch->sp || instruction->transfer.count > 1);

	if (pops_target)
		state->registers[arch->link] = target;
	if (number == arch->link || pops_target || goes_through_got || follows_epilogue)
		search->found = symbolic_to_row(state, search->row);
}

static uint64_t first_case(struct search *search, const struct instruction *instruction)
{
	uint64_t table = instruction->target & ~UINT64_C(1);

	return instruction->target +
	       2U * code_reader_number(search->code, table, instruction->entry_size);
}

/* The path's address is that of the next instruction. Returns whether the path goes on. */
static bool execute(struct search *search, struct path *path, const struct instruction *instruction)
{
	symbolic_run(&path->state, instruction);
	switch (instruction->flow) {
	case FLOW_ON:
		return true;
	case FLOW_SYSTEM_CALL:
		symbolic_clobber(&path->state, REGISTER_BIT(path->state.arch->result));
		return true;
	case FLOW_JUMP:
	case FLOW_JUMP_THROUGH_TABLE:
		path->address = instruction->flow == FLOW_JUMP ? instruction->target
							       : first_case(search, instruction);
		return visit(search, path->address);
	case FLOW_JUMP_TO_REGISTER:
		reach_jump_to_register(search, &path->state, instruction);
		return false;
	case FLOW_CALL:
		reach_call(search, path);
		return false;
	default:
		return false;
	}
}

static uint8_t take_condition(struct path *path, const struct instruction *instruction)
{
	uint8_t block = path->if_then;

	if (!block) {
		path->if_then = instruction->if_then;
		return instruction->condition;
	}
	path->if_then = block & 7 ? (uint8_t)((block & 0xe0) | (block << 1 & 0x1f)) : 0;
	return block >> 4;
}

/* The path goes on as if the condition failed, and a copy as if it held. */
static void fork_path(struct search *search, struct path *path,
		      const struct instruction *instruction, uint8_t condition)
{
	struct path taken = *path;

	taken.assumed = condition;
	path->assumed = condition ^ 1;
	if (execute(search, &taken, instruction))
		keep_for_later(&search->branches, &taken);
}

static bool advance(struct search *search, struct path *path)
{
	const struct arch *arch = path->state.arch;
	struct instruction instruction = code_reader_decode(search->code, path->address);
	uint8_t condition = take_condition(path, &instruction);

	path->address += instruction.size;
	if (condition == CONDITION_ALWAYS) {
		path->assumed = CONDITION_ALWAYS;
		return execute(search, path, &instruction);
	}
	if (condition != CONDITION_OTHER && condition / 2 == path->assumed / 2)
		return condition != path->assumed || execute(search, path, &instruction);

	uint64_t outputs = instruction_outputs(&instruction);

	if (instruction.flow != FLOW_ON ||
	    outputs & (REGISTER_BIT(arch->sp) | REGISTER_BIT(arch->link)))
		fork_path(search, path, &instruction, condition);
	else
		symbolic_clobber(&path->state, outputs);
	return true;
}

static bool take_next_path(struct search *search, struct path *path)
{
	if (search->branches.count)
		*path = search->branches.items[--search->branches.count];
	else if (search->after_calls_taken < search->after_calls.count)
		*path = search->after_calls.items[search->after_calls_taken++];
	else
		return false;
	return true;
}

bool read_ahead(struct code_reader *code, const struct call_rows *calls, uint64_t address,
		bool after_call, struct frame_row *row)
{
	const struct arch *arch = code->arch;
	struct frame_row found;
	struct search search = { code, calls, &found, .instructions_left = MOST_INSTRUCTIONS };
	struct path path = { .address = address, .assumed = CONDITION_ALWAYS };

	symbolic_start(&path.state, arch);
	if (after_call)
		symbolic_clobber(&path.state, ~arch->preserved);
	while (!search.found && search.instructions_left--)
		if (!advance(&search, &path) && !take_next_path(&search, &path))
			break;
	if (search.found)
		*row = found;
	else if (search.reached_root)
		frame_row_of_root(row, arch);
	map_free(&search.visited);
	array_free(&search.branches);
	array_free(&search.after_calls);
	return search.found || search.reached_root;
}
