#include "unwind/infer/run_ahead.h"

#include "base/memory.h"

enum { MOST_FORKS = 32, MOST_JUMPS = 128, NEAR_GOAL = 1024 };

struct run {
	struct code_reader *code;
	struct run_limits limits;
	struct ahead *best;
	size_t jump_count;
	uint64_t *jumps; /* where those are that some path has come to */
};

bool ahead_read(const struct ahead *ahead, uint64_t address, uint64_t *value)
{
	for (size_t age = 0; age < size_min(ahead->store_count, REMEMBERED_STORES); age++) {
		const struct store *store =
			&ahead->stores[(ahead->store_count - 1 - age) % REMEMBERED_STORES];

		if (store->address == address) {
			*value = store->value;
			return store->is_known;
		}
	}
	return ahead->sp_is_exact && address >= ahead->first_sp &&
	       stack_copy_read(ahead->stack, address, ahead->arch->word_size, value);
}

static void assign(struct ahead *state, uint8_t number, uint64_t value, bool is_known)
{
	if (number == state->arch->sp)
		state->sp_is_exact = is_known;
	if (is_known)
		register_set(&state->registers, number, value);
	else if (number < REGISTER_COUNT && number != state->arch->sp)
		state->registers.known &= ~REGISTER_BIT(number);
}

static bool operand(const struct ahead *state, uint8_t number, uint64_t *value)
{
	*value = number < REGISTER_COUNT ? state->registers.values[number] : 0;
	return number == NO_REGISTER || register_is_known(&state->registers, number);
}

static void add_up(struct ahead *state, const struct sum *sum)
{
	const struct arch *arch = state->arch;
	uint64_t from, other;
	bool is_known = operand(state, sum->from, &from), was_exact = state->sp_is_exact;

	is_known &=
		operand(state, sum->other, &other) &&
		(was_exact || sum->from != arch->sp || sum->to == arch->sp || sum->to == arch->fp);
	assign(state, sum->to, from + (uint64_t)sum->constant + (sum->subtracts ? -other : other),
	       is_known);
	if (sum->to == arch->sp && sum->from == arch->sp)
		state->sp_is_exact &= was_exact;
	state->has_left_frame |= sum->to == arch->sp && sum->from == arch->fp;
}

static void transfer(struct ahead *state, const struct transfer *transfer)
{
	const struct arch *arch = state->arch;
	uint64_t base, value = 0;
	bool knows_base = operand(state, transfer->base, &base);
	uint64_t address = base + (uint64_t)transfer->offset;

	for (size_t i = 0; i < transfer->count; i++, address += arch->word_size) {
		uint8_t number = transfer->registers[i];

		if (transfer->loads) {
			bool is_known = knows_base && ahead_read(state, address, &value);

			assign(state, number, value, is_known);
			state->has_left_frame |= number == arch->fp;
		} else if (knows_base) {
			bool is_known = operand(state, number, &value) && number != NO_REGISTER;

			state->stores[state->store_count++ % REMEMBERED_STORES] =
				(struct store){ address, value, is_known };
		}
	}
	if (knows_base && transfer->writeback)
		state->registers.values[transfer->base] = base + (uint64_t)transfer->writeback;
}

static void execute(struct ahead *state, const struct instruction *instruction)
{
	if (instruction->sum.to != NO_REGISTER)
		add_up(state, &instruction->sum);
	if (instruction->transfer.count || instruction->transfer.writeback)
		transfer(state, &instruction->transfer);
	for (uint64_t rest = instruction->clobbered; rest; rest &= rest - 1)
		assign(state, (uint8_t)__builtin_ctzll(rest), 0, false);
}

static bool makes_frame(const struct ahead *state, const struct sum *sum)
{
	return sum->to == state->arch->fp && sum->from == state->arch->sp &&
	       sum->other == NO_REGISTER;
}

static enum outcome jump_to_register_of(struct ahead *state, const struct instruction *instruction)
{
	const struct arch *arch = state->arch;
	uint8_t number = instruction->jump_register;
	bool is_known = instruction->flow == FLOW_JUMP_TO_REGISTER &&
			register_is_known(&state->registers, number);

	state->registers.pc = is_known ? state->registers.values[number] : 0;
	state->registers.values[arch->sp] += instruction->released;
	if (number != arch->pc && (number != arch->link || number == NO_REGISTER))
		return AHEAD_JUMPS_AWAY;
	return is_known ? AHEAD_RETURNS : AHEAD_UNCLEAR;
}

/* A tail call out of a frame tells as much as a call. */
static unsigned rank_of(const struct ahead *state)
{
	return state->outcome == AHEAD_JUMPS_AWAY && state->has_left_frame ? AHEAD_CALLS
									   : state->outcome;
}

/* Code without a frame may call what never returns, so that tells nothing. */
static enum outcome end_at_call(struct run *run, uint64_t next)
{
	return code_reader_decode(run->code, next).flow == FLOW_STOP ? AHEAD_UNCLEAR : AHEAD_CALLS;
}

static bool may_go_on(struct run *run, uint64_t pc)
{
	uint64_t goal = run->limits.goal;

	if (!run->limits.instructions || rank_of(run->best) >= AHEAD_CALLS)
		return false;
	run->limits.instructions--;
	return !goal || pc - goal + NEAR_GOAL < 2 * NEAR_GOAL;
}

static bool is_new_jump(struct run *run, uint64_t address)
{
	for (size_t i = 0; i < run->jump_count; i++)
		if (run->jumps[i] == address)
			return false;
	if (run->jump_count == MOST_JUMPS)
		return false;
	run->jumps[run->jump_count++] = address;
	return true;
}

static void follow(struct run *run, struct ahead *state, unsigned forks);

static enum outcome follow_path(struct run *run, struct ahead *state, unsigned forks)
{
	const struct arch *arch = state->arch;
	struct registers *registers = &state->registers;

	while (may_go_on(run, registers->pc)) {
		if (registers->pc == run->limits.goal)
			return AHEAD_ARRIVES;

		struct instruction instruction = code_reader_decode(run->code, registers->pc);
		bool is_branch = instruction.condition != CONDITION_ALWAYS;

		if (instruction.flow == FLOW_STOP ||
		    (instruction.flow == FLOW_JUMP && !is_new_jump(run, registers->pc)))
			break;
		if (is_branch && run->limits.arrives_at_branch)
			return AHEAD_ARRIVES;
		if (instruction.flow == FLOW_CALL && !run->limits.passes_calls)
			return end_at_call(run, registers->pc + instruction.size);
		if (instruction.flow == FLOW_CALL)
			registers->known &= arch->preserved | REGISTER_BIT(arch->sp);
		execute(state, &instruction);
		registers->pc += instruction.size;
		if (makes_frame(state, &instruction.sum) && !run->limits.goal)
			return AHEAD_MAKES_FRAME;
		if (instruction.flow == FLOW_JUMP_TO_REGISTER ||
		    instruction.flow == FLOW_JUMP_THROUGH_TABLE)
			return jump_to_register_of(state, &instruction);
		if (instruction.flow != FLOW_JUMP || (is_branch && forks == MOST_FORKS))
			continue;
		if (is_branch) {
			struct ahead other = *state;

			follow(run, &other, forks + 1);
		}
		registers->pc = instruction.target;
	}
	return AHEAD_UNCLEAR;
}

static void follow(struct run *run, struct ahead *state, unsigned forks)
{
	state->outcome = follow_path(run, state, forks);
	if (rank_of(state) > rank_of(run->best))
		*run->best = *state;
}

void run_ahead(struct code_reader *code, const struct registers *start,
	       const struct stack_copy *stack, struct run_limits limits, struct ahead *result)
{
	struct ahead state = {
		.registers = *start,
		.sp_is_exact = true,
		.arch = code->arch,
		.stack = stack,
		.first_sp = start->values[code->arch->sp],
	};
	uint64_t jumps[MOST_JUMPS];
	struct run run = { code, limits, .best = result, .jumps = jumps };

	*result = state;
	code_reader_allow(code);
	follow(&run, &state, 0);
}

bool ahead_frameless_return(const struct ahead *ahead, uint64_t *pc, uint64_t *sp)
{
	const struct arch *arch = ahead->arch;

	*sp = ahead->registers.values[arch->sp];
	if (ahead->outcome == AHEAD_RETURNS) {
		*pc = ahead->registers.pc;
		return true;
	}
	if (arch_has_link_register(arch))
		return operand(ahead, arch->link, pc);
	*sp += arch->word_size;
	return ahead_read(ahead, *sp - arch->word_size, pc);
}
