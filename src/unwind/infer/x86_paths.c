#include "unwind/infer/x86_paths.h"

#include "base/array.h"
#include "unwind/infer/symbolic.h"

enum {
	MOST_INSTRUCTIONS = 16384,
	MOST_PATHS = 512,
	MOST_INSTRUCTIONS_TO_CONFIRM = 256,
	MOST_INSTRUCTIONS_TO_TRAP = 8,
	LONGEST_SEARCH_FOR_START = 8192,
	MOST_FALSE_STARTS = 16,
	CALL_ALIGNMENT = 16,
};

struct path {
	uint64_t address;
	bool is_past_call;
	bool has_left_frame; /* the last change of sp took a saved register back */
	bool may_have_left_function; /* by way of a call that never returns */
	struct value sp_at_call; /* the highest at any such call */
	struct value sp_slot; /* from which sp was loaded, once it is based on BASE_BACK_CHAIN */
	struct symbolic state;
};

struct paths {
	struct path *items;
	size_t count, capacity;
};

struct search {
	struct code_reader *code;
	struct x86_question question;
	bool reads_ahead; /* to a return; else from the start of the function to the pc */
	bool allows_bare_calls; /* from a function that has no frame */
	bool found, is_contradicted;
	bool uses_fp; /* to reach what is below it, as it is at the start */
	struct frame_row row;
	struct map sp_by_address;
	/* What follows a call may be another function, so those paths wait for all the others. */
	struct paths branches, after_calls;
	size_t after_calls_taken;
};

static struct value sp_of(const struct path *path)
{
	return path->state.registers[path->state.arch->sp];
}

static bool is_sum(struct value value)
{
	return value.base < BASE_STALE_LINK && !value.is_loaded;
}

/* A loop that moves sp, as those do that probe a large frame, runs an unknown number of times. */
static bool visit(struct search *search, const struct path *path)
{
	enum { BASE_BITS = 6, NOT_A_SUM = (1 << BASE_BITS) - 2 };
	struct value sp = sp_of(path);
	uint32_t now = is_sum(sp) ? (uint32_t)sp.offset << BASE_BITS | sp.base : NOT_A_SUM;
	uint32_t *before = map_slot(&search->sp_by_address, path->address, 0);

	if (*before == MAP_ABSENT) {
		*before = now;
		return true;
	}
	search->is_contradicted |=
		*before != now && (*before ^ now) % (1 << BASE_BITS) == 0 && !path->is_past_call;
	return false;
}

static void keep_for_later(struct search *search, struct paths *paths, const struct path *path)
{
	if (paths->count < MOST_PATHS && visit(search, path))
		array_push(paths, *path);
}

static void accept(struct search *search, const struct frame_row *row)
{
	if (!search->found)
		search->row = *row;
	else if (row->cfa_register == search->row.cfa_register)
		search->is_contradicted |= row->cfa.number != search->row.cfa.number;
	search->found = true;
}

static struct register_rule at_offset(int64_t offset)
{
	return (struct register_rule){ .number = (int32_t)offset,
				       .recovery = offset == (int32_t)offset ? RECOVER_AT_OFFSET
									     : RECOVER_UNDEFINED };
}

/* `slot` is the word that a return is about to take. */
static bool describe_return(const struct path *path, struct value slot, struct frame_row *row)
{
	const struct arch *arch = path->state.arch;
	struct value cfa = { slot.offset + arch->word_size, slot.base, false };

	*row = (struct frame_row){ .cfa = { .recovery = RECOVER_IS_OFFSET,
					    .number = (int32_t)cfa.offset },
				   .cfa_register = cfa.base,
				   .return_register = arch->pc };
	if (slot.base == BASE_BACK_CHAIN) {
		row->registers[arch->sp] = row->cfa;
		row->cfa = at_offset(path->sp_slot.offset);
		row->cfa_register = path->sp_slot.base;
		cfa.offset = 0;
	}
	row->registers[arch->pc] = at_offset(slot.offset - cfa.offset);
	for (uint64_t left = arch->preserved & ~REGISTER_BIT(arch->sp); left; left &= left - 1) {
		unsigned number = (unsigned)__builtin_ctzll(left);

		row->registers[number] =
			symbolic_rule_for(path->state.registers[number], number, cfa);
	}
	return row->cfa_register < arch->pc && slot.offset == (int32_t)slot.offset / 2 * 2 &&
	       (slot.base != arch->sp || slot.offset >= 0);
}

/* A function makes room below its return address before it calls. So a return from just where a
 * call left sp belongs to the next function. */
static bool has_run_into_next_function(const struct search *search, const struct path *path,
				       struct value slot)
{
	return path->may_have_left_function && slot.base == path->sp_at_call.base &&
	       slot.offset < path->sp_at_call.offset + !search->allows_bare_calls;
}

/* Other jumps stay in the function, or cannot be told from those that do. */
static void reach_indirect_jump(struct search *search, const struct path *path,
				const struct instruction *instruction)
{
	const struct arch *arch = path->state.arch;
	struct value sp = sp_of(path),
		     slot = symbolic_register(&path->state, instruction->jump_register);
	bool takes_popped_word = slot.is_loaded && is_sum(sp) && slot.base == sp.base &&
				 slot.offset + arch->word_size == sp.offset;
	bool is_tail_call = instruction->is_tail_call ||
			    (path->has_left_frame && instruction->jump_register != arch->pc);
	struct frame_row row;

	if (!takes_popped_word && is_tail_call)
		slot = symbolic_load(&path->state, sp);
	if (search->reads_ahead && (takes_popped_word || is_tail_call) && slot.is_loaded &&
	    !has_run_into_next_function(search, path, slot) && describe_return(path, slot, &row))
		accept(search, &row);
}

/* The frame pointer goes first, as it holds wherever sp is. */
static void reach_pc(struct search *search, const struct path *path)
{
	const struct arch *arch = path->state.arch;
	struct value fp = path->state.registers[arch->fp];
	bool has_fp = is_sum(fp) && fp.base == arch->sp && fp.offset == -arch->word_size;
	struct value base = has_fp ? fp : sp_of(path);
	struct frame_row row;

	if (!is_sum(base) || base.base != arch->sp || base.offset > 0 ||
	    base.offset < -INT32_MAX / 2)
		return;
	frame_row_of_frameless_code(&row, arch, arch->word_size - (int32_t)base.offset);
	row.cfa_register = has_fp ? arch->fp : arch->sp;
	for (uint64_t left = arch->preserved & ~REGISTER_BIT(arch->sp); left; left &= left - 1) {
		struct register_rule *rule = &row.registers[__builtin_ctzll(left)];

		*rule = symbolic_where_saved(&path->state, (unsigned)__builtin_ctzll(left));
		if (rule->recovery == RECOVER_AT_OFFSET)
			*rule = at_offset((int64_t)rule->number - arch->word_size);
	}
	accept(search, &row);
}

/* On i386, a function that returns a structure takes its address off the stack. */
static int32_t bytes_released_by(struct code_reader *code, uint64_t function)
{
	enum { MOST_SEARCHED = 1024 };

	for (int i = 0; function && code->arch->word_size == 4 && i < MOST_SEARCHED; i++) {
		struct instruction instruction = code_reader_decode(code, function);

		if (instruction.flow == FLOW_JUMP_TO_REGISTER || instruction.flow == FLOW_STOP)
			return instruction.released;
		function += instruction.size;
	}
	return 0;
}

static bool is_padding(struct code_reader *code, uint64_t address)
{
	uint32_t bytes = code_reader_bits(code, address);

	return (uint8_t)bytes == 0x90 || (uint16_t)bytes == 0x1f0f ||
	       ((uint8_t)bytes == 0x66 && (uint8_t)(bytes >> 8) != 0x0f &&
		(uint8_t)(bytes >> 8) != 0x48);
}

/* Returns whether the path can be in the same function after the call, of `callee` or of 0. */
static bool return_from_call(const struct search *search, struct path *path, uint64_t callee)
{
	const struct x86_question *question = &search->question;
	struct value *sp = &path->state.registers[path->state.arch->sp];

	symbolic_clobber(&path->state, ~path->state.arch->preserved);
	path->is_past_call = true;
	path->has_left_frame = false;
	if (!path->may_have_left_function || sp_of(path).offset > path->sp_at_call.offset)
		path->sp_at_call = sp_of(path);
	path->may_have_left_function |=
		path->address <= question->start || path->address > question->end;
	if (is_sum(*sp) && (search->reads_ahead || path->address != question->pc))
		sp->offset += bytes_released_by(search->code, callee);
	return path->address != question->end &&
	       (!search->allows_bare_calls || (callee && !is_padding(search->code, path->address)));
}

/* Whether it pushes one, with a `direction` of -1, or pops one. */
static bool moves_preserved_register(const struct instruction *instruction, const struct arch *arch,
				     int direction)
{
	const struct transfer *transfer = &instruction->transfer;

	return transfer->writeback * direction > 0 && transfer->registers[0] < REGISTER_COUNT &&
	       arch->preserved & REGISTER_BIT(transfer->registers[0]);
}

static void run(struct path *path, const struct instruction *instruction)
{
	const struct arch *arch = path->state.arch;
	struct value *sp = &path->state.registers[arch->sp];

	symbolic_run(&path->state, instruction);
	if (instruction_outputs(instruction) & REGISTER_BIT(arch->sp))
		path->has_left_frame = moves_preserved_register(instruction, arch, 1);
	/* Code that aligns its frame keeps the old sp in it. */
	if (sp->is_loaded && (sp->base == arch->sp || sp->base == arch->fp)) {
		path->sp_slot = *sp;
		path->state.store_count = 0;
		*sp = (struct value){ .base = BASE_BACK_CHAIN };
	}
}

static bool reaches_below_fp(const struct path *path, const struct instruction *instruction)
{
	uint8_t fp = path->state.arch->fp;
	struct value now = path->state.registers[fp];

	return instruction->transfer.count && instruction->transfer.base == fp &&
	       instruction->transfer.offset < 0 && now.base == fp && !now.offset && !now.is_loaded;
}

/* Returns whether the path goes on. */
static bool advance(struct search *search, struct path *path)
{
	if (!search->reads_ahead && path->address == search->question.pc) {
		reach_pc(search, path);
		return false;
	}

	struct instruction instruction = code_reader_decode(search->code, path->address);
	uint64_t next = path->address + instruction.size;

	search->uses_fp |= reaches_below_fp(path, &instruction);
	run(path, &instruction);
	path->address = instruction.flow == FLOW_JUMP ? instruction.target : next;
	switch (instruction.flow) {
	case FLOW_ON:
		/* On i386, that is how most arguments are passed. */
		return search->reads_ahead || !path->may_have_left_function ||
		       path->state.arch->word_size == 4 ||
		       !moves_preserved_register(&instruction, path->state.arch, -1);
	case FLOW_JUMP:
		if (instruction.condition == CONDITION_ALWAYS)
			return visit(search, path);
		keep_for_later(search, &search->branches, path);
		path->address = next;
		return visit(search, path);
	case FLOW_JUMP_TO_REGISTER:
		reach_indirect_jump(search, path, &instruction);
		return false;
	case FLOW_CALL:
		if (return_from_call(search, path, instruction.target) ||
		    next == search->question.pc)
			keep_for_later(search, &search->after_calls, path);
		return false;
	default:
		return false;
	}
}

uint64_t x86_paths_callee_before(struct code_reader *code, uint64_t return_address)
{
	enum { DIRECT_CALL_SIZE = 5 };
	struct instruction call = code_reader_decode(code, return_address - DIRECT_CALL_SIZE);

	return call.flow == FLOW_CALL && call.size == DIRECT_CALL_SIZE ? call.target : 0;
}

static bool take_next_path(struct search *search, struct path *path)
{
	if (search->branches.count)
		*path = search->branches.items[--search->branches.count];
	else if (!search->found && search->after_calls_taken < search->after_calls.count)
		*path = search->after_calls.items[search->after_calls_taken++];
	else
		return false;
	return true;
}

/* It goes on for a while after the first answer, to see that other paths agree. */
static bool search_from(struct search *asked, uint64_t start, struct frame_row *row)
{
	struct search search = *asked;
	struct path path = { .address = start };
	bool goes_on = true;

	symbolic_start(&path.state, search.code->arch);
	if (search.reads_ahead && search.question.after_call)
		goes_on = return_from_call(&search, &path,
					   x86_paths_callee_before(search.code, start));
	for (size_t left = MOST_INSTRUCTIONS; left && (goes_on || take_next_path(&search, &path));
	     left--) {
		goes_on = advance(&search, &path);
		if (search.found)
			left = size_min(left, MOST_INSTRUCTIONS_TO_CONFIRM);
	}
	map_free(&search.sp_by_address);
	array_free(&search.branches);
	array_free(&search.after_calls);
	asked->uses_fp = search.uses_fp;
	if (!search.found || search.is_contradicted)
		return false;
	*row = search.row;
	return true;
}

static bool read_from(struct code_reader *code, struct x86_question question, uint64_t start,
		      struct frame_row *row)
{
	return search_from(&(struct search){ .code = code, .question = question }, start, row);
}

static bool grows_frame(struct code_reader *code, uint64_t address)
{
	struct instruction instruction = code_reader_decode(code, address);
	const struct transfer *transfer = &instruction.transfer;
	const struct sum *sum = &instruction.sum;

	return (transfer->writeback < 0 && transfer->registers[0] < REGISTER_COUNT) ||
	       (sum->to == code->arch->sp && sum->from == sum->to && sum->constant < 0);
}

static bool is_aligned_for_call(const struct frame_row *row, const struct arch *arch)
{
	return row->cfa_register == arch->fp || row->cfa.number % CALL_ALIGNMENT == 0;
}

/* A frame is made in steps, and half an instruction can look like one. So the furthest candidate
 * counts. A function before this one can have a path to here too, through a call that never
 * returns, but that saves registers twice or leaves the stack out of alignment. */
static bool search_for_start(struct code_reader *code, struct x86_question question,
			     struct frame_row *row)
{
	bool found = false;
	int failures = 0;

	for (uint64_t behind = 1; behind < LONGEST_SEARCH_FOR_START && behind < question.pc &&
				  failures < MOST_FALSE_STARTS;
	     behind++) {
		struct frame_row candidate;

		if (!grows_frame(code, question.pc - behind))
			continue;
		if (!read_from(code, question, question.pc - behind, &candidate)) {
			failures++;
		} else if (is_aligned_for_call(&candidate, code->arch) &&
			   !(found && row->cfa_register == code->arch->fp)) {
			*row = candidate;
			found = true;
			failures = 0;
		}
	}
	return found;
}

/* Its frame may be anywhere, so all that follows from a first `push %rbp; mov %rsp,%rbp` holds. */
static bool starts_with_frame_pointer(struct code_reader *code, struct x86_question question,
				      struct frame_row *row)
{
	enum { MOST_FIRST_INSTRUCTIONS = 3 };
	uint64_t address = question.start;

	for (int i = 0; i < MOST_FIRST_INSTRUCTIONS && address < question.pc; i++) {
		struct instruction instruction = code_reader_decode(code, address);

		address += instruction.size;
		if (instruction.sum.to == code->arch->fp)
			return read_from(code, (struct x86_question){ .pc = address },
					 question.start, row) &&
			       row->cfa_register == code->arch->fp;
	}
	return false;
}

bool x86_paths_find_row(struct code_reader *code, struct x86_question question,
			struct frame_row *row)
{
	const struct arch *arch = code->arch;
	struct search ahead = { .code = code, .question = question, .reads_ahead = true };
	bool found = search_from(&ahead, question.pc, row);

	if (found && (row->cfa_register == arch->sp || row->cfa_register == arch->fp))
		return true;
	/* A switch of contexts takes sp from another register too, and returns somewhere else. */
	if (question.start && read_from(code, question, question.start, row))
		return true;
	if (found)
		return arch->preserved & REGISTER_BIT(row->cfa_register);
	if (question.start)
		return question.after_call && starts_with_frame_pointer(code, question, row);
	if (question.after_call && question.may_search && search_for_start(code, question, row))
		return true;
	/* An interpreter goes on by a table, but no code keeps its values by another's frame
	 * pointer. */
	if (question.after_call && ahead.uses_fp) {
		frame_row_of_frameless_code(row, arch, 2 * arch->word_size);
		row->cfa_register = arch->fp;
		row->registers[arch->fp] = at_offset(-2 * arch->word_size);
		return true;
	}
	/* GCC does not align the stack for a callee that it knows to have no need of that. */
	ahead.allows_bare_calls = true;
	return search_from(&ahead, question.pc, row);
}

static uint64_t registers_used_by(const struct frame_row *row, const struct arch *arch)
{
	uint64_t used = REGISTER_BIT(arch->sp) | REGISTER_BIT(row->cfa_register);

	for (unsigned number = 0; number < REGISTER_COUNT; number++) {
		const struct register_rule *rule = &row->registers[number];

		if (rule->recovery == RECOVER_SAME)
			used |= REGISTER_BIT(number) & arch->preserved;
		if (rule->recovery == RECOVER_IN_REGISTER)
			used |= REGISTER_BIT(rule->number);
	}
	return used;
}

uint64_t x86_paths_end_of_row(struct code_reader *code, uint64_t pc, const struct frame_row *row)
{
	uint64_t used = registers_used_by(row, code->arch);
	struct map targets = { 0 };

	for (bool is_reached = true;;) {
		struct instruction instruction = code_reader_decode(code, pc);

		is_reached |= map_get(&targets, pc, 0) != MAP_ABSENT;
		if ((!is_reached && !is_padding(code, pc)) || instruction.flow > FLOW_JUMP ||
		    instruction_outputs(&instruction) & used)
			break;
		if (instruction.flow == FLOW_JUMP) {
			*map_slot(&targets, instruction.target, 0) = true;
			is_reached = instruction.condition != CONDITION_ALWAYS;
		}
		pc += instruction.size;
	}
	map_free(&targets);
	return pc;
}

bool x86_paths_moves_sp(struct code_reader *code, uint64_t start, uint64_t end)
{
	for (uint64_t address = start; address < end && code->allowance;) {
		struct instruction instruction = code_reader_decode(code, address);

		if (instruction.flow == FLOW_ON &&
		    instruction_outputs(&instruction) & REGISTER_BIT(code->arch->sp))
			return true;
		address += instruction.size;
	}
	return false;
}

bool x86_paths_ends_in_trap(struct code_reader *code, uint64_t address, unsigned calls)
{
	for (int i = 0; i < MOST_INSTRUCTIONS_TO_TRAP; i++) {
		struct instruction instruction = code_reader_decode(code, address);

		if (instruction.flow != FLOW_ON && (instruction.flow != FLOW_CALL || !calls--))
			return i && instruction.flow == FLOW_STOP;
		address += instruction.size;
	}
	return false;
}
