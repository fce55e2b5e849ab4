#include "unwind/infer/link_code.h"

#include "base/memory.h"
#include "unwind/infer/symbolic.h"

static bool find_ending_at(struct code_reader *code, uint64_t address, enum flow flow,
			   struct instruction *found)
{
	for (uint64_t size = code_reader_step(code, address); size <= 4; size *= 2) {
		*found = code_reader_decode(code, address - size);
		if (found->size == size && found->flow == flow)
			return true;
	}
	return false;
}

bool link_code_ends_with_call(struct code_reader *code, uint64_t address)
{
	struct instruction call;

	return find_ending_at(code, address, FLOW_CALL, &call);
}

/* If the two instructions at `address` choose a system call and make it, their size. Else 0. */
static uint64_t system_call_at(struct code_reader *code, uint64_t address, int64_t *number)
{
	struct instruction choice = code_reader_decode(code, address);
	struct instruction call = code_reader_decode(code, address + choice.size);
	bool chooses = choice.sum.to == code->arch->instructions->system_call_register &&
		       choice.sum.from == NO_REGISTER && choice.sum.other == NO_REGISTER;

	*number = choice.sum.constant;
	return chooses && call.flow == FLOW_SYSTEM_CALL ? (uint64_t)choice.size + call.size : 0;
}

static void describe_signal_frame(const struct arch *arch, int32_t offset, struct frame_row *row)
{
	*row = (struct frame_row){ .cfa.recovery = RECOVER_IS_OFFSET,
				   .cfa_register = arch->sp,
				   .return_register = arch->pc,
				   .is_signal_frame = true };
	for (int32_t i = 0; arch->perf_mask >> i & 1; i++)
		row->registers[arch->from_perf[i]] =
			(struct register_rule){ .recovery = RECOVER_AT_OFFSET,
						.number = offset + i * arch->word_size };
}

bool link_code_returns_from_signal(struct code_reader *code, uint64_t address, bool or_past,
				   struct frame_row *row)
{
	const struct signal_layout *layouts = code->arch->instructions->signal_layouts;

	for (uint64_t behind = 0; layouts->system_call && behind <= 8;
	     behind += code_reader_step(code, address)) {
		int64_t number;
		uint64_t size = system_call_at(code, address - behind, &number);

		for (size_t i = 0; size && behind < size + or_past && i < MOST_SIGNAL_LAYOUTS;
		     i++) {
			if (layouts[i].system_call && layouts[i].system_call == number) {
				describe_signal_frame(code->arch, layouts[i].offset, row);
				return true;
			}
		}
	}
	return false;
}

static bool exits_at(struct code_reader *code, uint64_t address)
{
	int64_t number;

	return system_call_at(code, address, &number) &&
	       number == code->arch->instructions->exit_call;
}

bool link_code_ends_thread(struct code_reader *code, uint64_t address)
{
	struct instruction call;

	if (!find_ending_at(code, address, FLOW_CALL, &call) || call.target)
		return false;

	/* 64-bit PowerPC first restores its table of contents. */
	struct instruction next = code_reader_decode(code, address);

	return exits_at(code, address) ||
	       (next.transfer.loads && exits_at(code, address + next.size));
}

bool link_code_is_in_clone(struct code_reader *code, uint64_t address)
{
	/* The child is told apart within a few instructions, and has its own code soon after. */
	enum { SHARED_STEPS = 3, BYTES_TO_EXIT = 96 };
	uint64_t step = code_reader_step(code, address), behind = 0;
	struct instruction call;

	while (!find_ending_at(code, address - behind, FLOW_SYSTEM_CALL, &call))
		if ((behind += step) > SHARED_STEPS * step)
			return false;
	for (uint64_t ahead = step; ahead <= BYTES_TO_EXIT; ahead += step)
		if (link_code_ends_thread(code, address + ahead))
			return true;
	return false;
}

/* A program calls __libc_start_main and abort, and the loader _dl_start and _dl_init. */
uint64_t link_code_end_of_entry(struct code_reader *code, uint64_t entry)
{
	enum { MOST_INSTRUCTIONS = 64, MOST_CALLS = 2 };
	uint64_t address = entry;
	struct symbolic state;

	symbolic_start(&state, code->arch);
	for (int count = 0, calls = 0; count < MOST_INSTRUCTIONS && calls < MOST_CALLS; count++) {
		struct instruction instruction = code_reader_decode(code, address);

		address += instruction.size;
		calls += instruction.flow == FLOW_CALL;
		symbolic_run(&state, &instruction);
		/* A library's entry point, if it has one, is an ordinary function. */
		if (symbolic_has_saved(&state, code->arch->link) ||
		    instruction.jump_register == code->arch->link)
			return entry;
		if (instruction.flow != FLOW_ON && instruction.flow != FLOW_CALL &&
		    instruction.condition == CONDITION_ALWAYS)
			break;
	}
	return address;
}

enum { MOST_STUB_INSTRUCTIONS = 8 };

/* Runs from `address` through the first jump. Returns where that ends, or 0. */
static uint64_t run_stub(struct code_reader *code, uint64_t address, struct symbolic *state,
			 struct value *target)
{
	symbolic_start(state, code->arch);
	for (int i = 0; i < MOST_STUB_INSTRUCTIONS; i++) {
		struct instruction instruction = code_reader_decode(code, address);

		symbolic_run(state, &instruction);
		address += instruction.size;
		if (instruction.flow != FLOW_JUMP_TO_REGISTER)
			continue;
		*target = symbolic_register(state, instruction.jump_register);
		return address;
	}
	return 0;
}

/* Stubs differ in size between linkers and options, so a stub is taken to be the fewest
 * instructions before its jump that find a GOT entry. */
bool link_code_follow_stub(struct code_reader *code, uint64_t plt, uint64_t address,
			   struct stub *stub)
{
	const struct arch *arch = code->arch;
	struct symbolic state;
	struct value target;
	uint64_t end_of_first = run_stub(code, plt, &state, &target);

	address &= ~UINT64_C(3);
	*stub = (struct stub){ .start = address, .relocation = -1 };
	if (address < end_of_first && state.registers[arch->sp].offset) {
		stub->is_binder = true;
		stub->start = plt;
		return true;
	}

	uint64_t end = run_stub(code, address, &state, &target);

	for (uint64_t size = 4; end && size <= 4 * MOST_STUB_INSTRUCTIONS; size += 4) {
		if (run_stub(code, end - size, &state, &target) != end)
			break;
		if (target.base == BASE_ZERO && target.is_loaded) {
			stub->slot = arch_truncate(arch, (uint64_t)target.offset);
			stub->start = end - size < address ? end - size : address;
			break;
		}
	}
	return end;
}
