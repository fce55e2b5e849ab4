#include "unwind/infer/code_paths.h"

#include "base/array.h"
#include "base/map.h"
#include "unwind/infer/arm_layout.h"
#include "unwind/infer/symbolic.h"

enum { MOST_INSTRUCTIONS = 32768, MOST_PATHS = 1024 };

struct path {
	uint64_t address;
	uint8_t if_then; /* the rest of a Thumb IT block */
	uint8_t assumed; /* the condition that is taken to hold, since the last instruction without
			  */
	bool is_past_call;
	uint8_t last_case; /* what was compared with, if only branches have come since */
	struct symbolic state;
};

struct paths {
	struct path *items;
	size_t count, capacity;
};

struct search {
	struct code_reader *code;
	const struct syscall_rows *calls; /* when reading ahead */
	uint64_t goal; /* when reading from the start */
	bool after_call; /* the address in question is a return address */
	struct frame_row row;
	bool found, reached_root;
	/* A function that never returns need not keep its return address. */
	bool found_unsaved, link_is_lost;
	struct map visited;
	struct paths branches;
	/* What follows a call may be other code or data, if the call never returns. So these wait
	 * until no other path is left, and go oldest first. */
	struct paths after_calls;
	size_t after_calls_taken;
};

static bool has_link(const struct path *path)
{
	return path->state.registers[path->state.arch->link].base < BASE_STALE_LINK;
}

static bool visit(struct search *search, const struct path *path)
{
	uint32_t *mark = map_slot(&search->visited, path->address, has_link(path));
	bool is_new = *mark == MAP_ABSENT;

	*mark = 0;
	return is_new;
}

static void keep_for_later(struct paths *paths, const struct path *path)
{
	if (paths->count < MOST_PATHS)
		array_push(paths, *path);
}

static void check_goal(struct search *search, const struct path *path)
{
	if (search->calls || path->address != search->goal)
		return;
	if (symbolic_has_saved(&path->state, path->state.arch->link))
		search->found = symbolic_to_row_from_entry(&path->state, &search->row);
	else if (has_link(path))
		search->found_unsaved = symbolic_to_row_from_entry(&path->state, &search->row);
	else
		search->link_is_lost = true;
}

static void reach_call(struct search *search, struct path *path)
{
	const struct arch *arch = path->state.arch;
	struct frame_row at_call;

	if (!search->calls ||
	    !search->calls->find(search->calls->context, path->address, &at_call)) {
		symbolic_return(&path->state);
		path->is_past_call = true;
		if (search->after_call)
			check_goal(search, path);
		if (visit(search, path))
			keep_for_later(&search->after_calls, path);
	} else if (frame_row_is_root(&at_call)) {
		search->reached_root |= !path->is_past_call;
	} else if (frame_row_keeps_link_in_place(&at_call, arch)) {
		search->link_is_lost = true;
	} else {
		search->found = symbolic_unwind(&path->state, &at_call) &&
				symbolic_to_row(&path->state, &search->row);
	}
}

/* Other jumps stay in the function, or cannot be told from those that do. */
static void reach_jump_to_register(struct search *search, struct symbolic *state,
				   const struct instruction *instruction)
{
	const struct arch *arch = state->arch;
	uint8_t number = instruction->jump_register;
	struct value target = symbolic_register(state, number);
	bool goes_through_got = target.base == BASE_ZERO && target.is_loaded;
	bool follows_epilogue = state->registers[arch->link].is_loaded;
	bool pops_target =
		number == arch->pc && instruction->transfer.loads &&
		(instruction->transfer.base == arch->sp || instruction->transfer.count > 1);

	if (pops_target)
		state->registers[arch->link] = target;
	if (search->calls &&
	    (number == arch->link || pops_target || goes_through_got || follows_epilogue))
		search->found = symbolic_to_row(state, &search->row);
}

/* Only the comparison before a table says how long it is. */
static void reach_table(struct search *search, struct path *path,
			const struct instruction *instruction)
{
	uint64_t entry = instruction->target & ~UINT64_C(1);

	for (unsigned i = 0; i <= path->last_case; i++, entry += instruction->entry_size) {
		path->address =
			instruction->target +
			2U * code_reader_number(search->code, entry, instruction->entry_size);
		if (visit(search, path))
			keep_for_later(&search->branches, path);
	}
}

/* The path's address is that of the next instruction. Returns whether the path goes on. */
static bool execute(struct search *search, struct path *path, const struct instruction *instruction)
{
	symbolic_run(&path->state, instruction);
	switch (instruction->flow) {
	case FLOW_ON:
		path->last_case = instruction->compared_with;
		return !path->state.has_saved_stale_link;
	case FLOW_SYSTEM_CALL:
		symbolic_clobber(&path->state, REGISTER_BIT(path->state.arch->result));
		return true;
	case FLOW_JUMP:
		path->address = instruction->target;
		return visit(search, path);
	case FLOW_JUMP_THROUGH_TABLE:
		reach_table(search, path, instruction);
		return false;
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
	path->if_then = (uint8_t)(block & 7 ? (block & 0xe0) | (block << 1 & 0x1f) : 0);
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

/* Constants follow a call that never returns, and can look like any code. */
static bool can_go_on_after_call(struct code_reader *code, uint64_t address)
{
	enum { FIRST_WORDS = 3 }; /* a floating-point constant may come first */

	return !code->arch->has_thumb || !arm_layout_has_data_at(code, address, FIRST_WORDS);
}

static bool take_next_path(struct search *search, struct path *path)
{
	if (search->branches.count) {
		*path = search->branches.items[--search->branches.count];
		return true;
	}
	while (search->after_calls_taken < search->after_calls.count) {
		*path = search->after_calls.items[search->after_calls_taken++];
		if (can_go_on_after_call(search->code, path->address))
			return true;
	}
	return false;
}

static enum path_result run_search(struct search *search, uint64_t start, bool link_is_stale,
				   struct frame_row *row)
{
	const struct arch *arch = search->code->arch;
	struct path path = { .address = start,
			     .assumed = CONDITION_ALWAYS,
			     .is_past_call = link_is_stale };
	bool goes_on = true;

	symbolic_start(&path.state, arch);
	if (link_is_stale)
		symbolic_return(&path.state);
	for (size_t left = MOST_INSTRUCTIONS; left && !search->found; left--) {
		if (!goes_on && !take_next_path(search, &path))
			break;
		if (!search->after_call)
			check_goal(search, &path);
		goes_on = advance(search, &path);
	}
	map_free(&search->visited);
	array_free(&search->branches);
	array_free(&search->after_calls);
	if (search->link_is_lost && !search->found)
		return PATH_LOSES_LINK;
	if (search->found || search->found_unsaved)
		*row = search->row;
	else if (search->reached_root)
		frame_row_of_root(row, arch);
	else
		return PATH_NOT_FOUND;
	return PATH_FOUND;
}

/* Thumb code can work out a case of a switch in the link register, and then seem to return. */
static bool follows_sum_in_link(struct code_reader *code, uint64_t address)
{
	struct instruction before = code_reader_decode(code, address - 2);

	return address & 1 && before.sum.to == code->arch->link &&
	       before.sum.from == code->arch->link;
}

enum path_result code_paths_read_ahead(struct code_reader *code, const struct syscall_rows *calls,
				       uint64_t address, bool after_call, struct frame_row *row)
{
	if (after_call && !can_go_on_after_call(code, address))
		return PATH_NOT_FOUND;
	return run_search(&(struct search){ .code = code, .calls = calls }, address,
			  after_call || follows_sum_in_link(code, address), row);
}

bool code_paths_read_from(struct code_reader *code, uint64_t start, uint64_t address,
			  bool after_call, struct frame_row *row)
{
	return run_search(
		       &(struct search){ .code = code, .goal = address, .after_call = after_call },
		       start, false, row) == PATH_FOUND;
}
