#include "unwind/infer/symbolic.h"

enum { ARM_MODE_FP = 11 };

static const struct value unknown = { .base = BASE_UNKNOWN };

static bool is_plain(struct value value)
{
	return value.base < BASE_STALE_LINK && !value.is_loaded;
}

static struct value plus(const struct symbolic *state, struct value value, uint64_t amount)
{
	if (!amount)
		return value;
	if (!is_plain(value))
		return unknown;

	uint64_t sum = (uint64_t)value.offset + amount;

	value.offset = state->arch->word_size == 8 ? (int64_t)sum : (int32_t)sum;
	return value;
}

struct value symbolic_register(const struct symbolic *state, unsigned number)
{
	return number < REGISTER_COUNT ? state->registers[number] : unknown;
}

static void write_register(struct symbolic *state, unsigned number, struct value value)
{
	if (number < REGISTER_COUNT)
		state->registers[number] = value;
}

static bool is_same_place(struct value a, struct value b)
{
	return a.base == b.base && a.offset == b.offset;
}

struct value symbolic_load(const struct symbolic *state, struct value address)
{
	const struct arch *arch = state->arch;

	if (!is_plain(address) ||
	    (address.offset >= state->forgotten_from && address.offset <= state->forgotten_to))
		return unknown;
	for (size_t i = state->store_count; i--;)
		if (is_same_place(state->stores[i].address, address))
			return state->stores[i].value;
	if (arch->chain == CHAIN_OF_STACK_POINTERS && address.base == arch->sp && !address.offset)
		return (struct value){ .base = BASE_BACK_CHAIN };
	/* A store through sp may have gone to the same word. */
	if (address.base == BASE_BACK_CHAIN && state->store_count)
		return unknown;
	address.is_loaded = true;
	return address;
}

static void store(struct symbolic *state, struct value address, struct value value)
{
	size_t slot = 0;

	state->has_saved_stale_link |= value.base == BASE_STALE_LINK;
	if (!is_plain(address) || address.base != state->registers[state->arch->sp].base)
		return;
	while (slot < state->store_count && !is_same_place(state->stores[slot].address, address))
		slot++;
	if (slot < MOST_REMEMBERED_STORES) {
		state->stores[slot] = (struct stack_store){ address, value };
		state->store_count += slot == state->store_count;
		return;
	}
	if (address.offset < state->forgotten_from)
		state->forgotten_from = address.offset;
	if (address.offset > state->forgotten_to)
		state->forgotten_to = address.offset;
}

void symbolic_start(struct symbolic *state, const struct arch *arch)
{
	state->arch = arch;
	state->store_count = 0;
	state->has_saved_stale_link = false;
	state->forgotten_from = INT64_MAX;
	state->forgotten_to = INT64_MIN;
	for (unsigned number = 0; number < REGISTER_COUNT; number++)
		state->registers[number] = (struct value){ .base = (uint8_t)number };
}

void symbolic_clobber(struct symbolic *state, uint64_t registers)
{
	for (; registers; registers &= registers - 1)
		write_register(state, (unsigned)__builtin_ctzll(registers), unknown);
}

void symbolic_return(struct symbolic *state)
{
	symbolic_clobber(state, ~state->arch->preserved);
	state->registers[state->arch->link].base = BASE_STALE_LINK;
}

static struct value add_up(const struct symbolic *state, const struct sum *sum)
{
	static const struct value zero = { .base = BASE_ZERO };
	struct value from = sum->from == NO_REGISTER ? zero : symbolic_register(state, sum->from);
	struct value other =
		sum->other == NO_REGISTER ? zero : symbolic_register(state, sum->other);
	uint64_t constant = (uint64_t)sum->constant;

	if (other.base == BASE_ZERO && !other.is_loaded)
		return plus(state, from,
			    constant + (sum->subtracts ? -(uint64_t)other.offset
						       : (uint64_t)other.offset));
	if (from.base == BASE_ZERO && !from.is_loaded && !sum->subtracts)
		return plus(state, other, constant + (uint64_t)from.offset);
	return unknown;
}

static void run_transfer(struct symbolic *state, const struct transfer *transfer)
{
	struct value base = symbolic_register(state, transfer->base);
	uint64_t offset = (uint64_t)transfer->offset;

	for (size_t i = 0; i < transfer->count; i++, offset += state->arch->word_size) {
		struct value address = plus(state, base, offset);

		if (transfer->loads)
			write_register(state, transfer->registers[i],
				       symbolic_load(state, address));
		else
			store(state, address, symbolic_register(state, transfer->registers[i]));
	}
	if (transfer->writeback)
		write_register(state, transfer->base,
			       plus(state, base, (uint64_t)transfer->writeback));
}

void symbolic_run(struct symbolic *state, const struct instruction *instruction)
{
	state->registers[state->arch->pc] = unknown;
	if (instruction->sum.to != NO_REGISTER)
		write_register(state, instruction->sum.to, add_up(state, &instruction->sum));
	run_transfer(state, &instruction->transfer);
	symbolic_clobber(state, instruction->clobbered);
}

static uint64_t bit_of(uint8_t number)
{
	return number < REGISTER_COUNT ? REGISTER_BIT(number) : 0;
}

uint64_t instruction_outputs(const struct instruction *instruction)
{
	const struct transfer *transfer = &instruction->transfer;
	uint64_t outputs = instruction->clobbered | bit_of(instruction->sum.to);

	for (size_t i = 0; transfer->loads && i < transfer->count; i++)
		outputs |= bit_of(transfer->registers[i]);
	return transfer->writeback ? outputs | bit_of(transfer->base) : outputs;
}

static struct value recover(const struct symbolic *state, const struct frame_row *row,
			    struct value cfa, unsigned number)
{
	const struct register_rule *rule = &row->registers[number];

	switch (rule->recovery) {
	case RECOVER_SAME:
		return number == state->arch->sp ? cfa : state->registers[number];
	case RECOVER_AT_OFFSET:
		return symbolic_load(state, plus(state, cfa, (uint64_t)rule->number));
	case RECOVER_IS_OFFSET:
		return plus(state, cfa, (uint64_t)rule->number);
	case RECOVER_IN_REGISTER:
		return symbolic_register(state, (unsigned)rule->number);
	default:
		return unknown;
	}
}

bool symbolic_unwind(struct symbolic *state, const struct frame_row *row)
{
	struct value cfa =
		plus(state, symbolic_register(state, row->cfa_register), (uint64_t)row->cfa.number);
	struct value caller[REGISTER_COUNT];

	if (row->is_signal_frame || row->cfa.recovery == RECOVER_IS_EXPRESSION)
		return false;
	if (row->cfa.recovery == RECOVER_AT_OFFSET)
		cfa = symbolic_load(state, cfa);
	for (unsigned number = 0; number < REGISTER_COUNT; number++)
		caller[number] = recover(state, row, cfa, number);
	caller[state->arch->link] = caller[row->return_register];
	memcpy(state->registers, caller, sizeof caller);
	return true;
}

struct register_rule symbolic_rule_for(struct value value, unsigned number, struct value cfa)
{
	uint64_t distance = (uint64_t)value.offset - (uint64_t)cfa.offset;

	if (value.is_loaded && value.base == cfa.base && distance == (uint64_t)(int32_t)distance)
		return (struct register_rule){ .recovery = RECOVER_AT_OFFSET,
					       .number = (int32_t)distance };
	if (value.is_loaded || value.offset || value.base >= REGISTER_COUNT)
		return (struct register_rule){ .recovery = RECOVER_UNDEFINED };
	if (value.base == number)
		return (struct register_rule){ .recovery = RECOVER_SAME };
	return (struct register_rule){ .recovery = RECOVER_IN_REGISTER, .number = value.base };
}

static bool describe_cfa(const struct arch *arch, struct value cfa, struct frame_row *row)
{
	bool is_back_chain = cfa.base == BASE_BACK_CHAIN && !cfa.offset;

	row->cfa_register = is_back_chain ? arch->sp : cfa.base;
	row->cfa.recovery = is_back_chain ? RECOVER_AT_OFFSET : RECOVER_IS_OFFSET;
	row->cfa.number = (int32_t)cfa.offset;
	return row->cfa_register < REGISTER_COUNT && row->cfa.number == cfa.offset &&
	       (cfa.base != arch->sp || cfa.offset >= 0);
}

bool symbolic_to_row(const struct symbolic *state, struct frame_row *row)
{
	const struct arch *arch = state->arch;
	struct value sp = state->registers[arch->sp];
	/* An APCS frame holds the caller's sp, just below the return address. */
	struct value cfa =
		plus(state, (struct value){ sp.offset, sp.base, false }, sp.is_loaded ? 12 : 0);

	*row = (struct frame_row){ .return_register = arch->link };
	if ((sp.is_loaded && arch->chain != CHAIN_OF_APCS_FRAMES) || !describe_cfa(arch, cfa, row))
		return false;
	for (uint64_t left = arch->preserved | REGISTER_BIT(arch->link); left; left &= left - 1) {
		unsigned number = (unsigned)__builtin_ctzll(left);

		if (number != arch->sp || sp.is_loaded)
			row->registers[number] =
				symbolic_rule_for(state->registers[number], number, cfa);
	}

	const struct register_rule *link = &row->registers[arch->link];

	if (link->recovery != RECOVER_AT_OFFSET)
		return link->recovery != RECOVER_UNDEFINED;
	/* Anything else is a variable, which some code keeps in the link register. */
	return arch->link_slot ? link->number == arch->link_slot : link->number < 0;
}

static bool is_original(struct value value, unsigned number)
{
	return value.base == number && !value.offset && !value.is_loaded;
}

bool symbolic_has_saved(const struct symbolic *state, unsigned number)
{
	for (size_t i = 0; i < state->store_count; i++)
		if (is_original(state->stores[i].value, number))
			return true;
	return false;
}

/* A saved copy goes first, since other paths may have changed the register. */
struct register_rule symbolic_where_saved(const struct symbolic *state, unsigned number)
{
	for (const struct stack_store *saved = state->stores;
	     saved < state->stores + state->store_count; saved++)
		if (is_original(saved->value, number) &&
		    saved->address.offset == (int32_t)saved->address.offset)
			return (struct register_rule){ .recovery = RECOVER_AT_OFFSET,
						       .number = (int32_t)saved->address.offset };
	return (struct register_rule){ .recovery = is_original(state->registers[number], number)
							   ? RECOVER_SAME
							   : RECOVER_UNDEFINED };
}

bool symbolic_to_row_from_entry(const struct symbolic *state, struct frame_row *row)
{
	const struct arch *arch = state->arch;
	/* Where sp moves by amounts that only the program knows, another register keeps its place.
	 */
	const uint8_t bases[] = { arch->sp, arch->fp, arch->has_thumb ? ARM_MODE_FP : arch->fp };

	*row = (struct frame_row){ .return_register = arch->link };
	for (uint64_t left = (arch->preserved | REGISTER_BIT(arch->link)) & ~REGISTER_BIT(arch->sp);
	     left; left &= left - 1)
		row->registers[__builtin_ctzll(left)] =
			symbolic_where_saved(state, (unsigned)__builtin_ctzll(left));
	for (size_t i = 0; i < sizeof bases && !frame_row_is_root(row); i++) {
		struct value base = state->registers[bases[i]];

		if (base.base == arch->sp && !base.is_loaded && base.offset <= 0 &&
		    base.offset > INT32_MIN)
			return describe_cfa(arch, (struct value){ -base.offset, bases[i], false },
					    row);
	}
	return false;
}
