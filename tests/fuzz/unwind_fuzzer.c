/* Unwind tables, expressions and instructions, and walks with the rules that they give. The input
 * is a byte for the architecture and one for the byte order, and then the parts below. */
#include "fuzzing.h"

#include "base/interner.h"
#include "unwind/infer/arm_layout.h"
#include "unwind/infer/code_paths.h"
#include "unwind/infer/link_code.h"
#include "unwind/infer/prologue.h"
#include "unwind/infer/throwing.h"
#include "unwind/infer/x86_code.h"
#include "unwind/infer/x86_paths.h"
#include "unwind/tables/cfi_program.h"
#include "unwind/tables/cfi_table.h"
#include "unwind/tables/exidx.h"
#include "unwind/tables/expression.h"

#include <elf.h>

/* Each is loaded at its number, counting from 1, times SPACING. */
enum part { CODE, EH_FRAME, EH_FRAME_HDR, EXIDX, EXTAB, DEBUG_FRAME, STACK, EXPRESSION, PARTS };

enum { SPACING = 0x10000, CODE_START = SPACING, MOST_STARTS = 24 };

struct subject {
	const struct arch *arch;
	struct cfi_section parts[PARTS];
	struct cfi_table eh_frame, debug_frame;
	struct exidx_table exidx;
	struct code_reader reader;
	struct code_view view;
	struct interner rules;
	struct unwind_rule inferred;
};

static size_t read_instructions(void *context, uint64_t address, uint8_t *bytes, size_t size)
{
	struct cursor code = ((struct subject *)context)->parts[CODE].bytes;

	if (!cursor_take(&code, address - CODE_START))
		return 0;
	memcpy(bytes, code.at, size_min(size, code.left));
	return size_min(size, code.left);
}

static bool find_listed_row(void *context, uint64_t address, struct frame_row *row)
{
	const struct subject *subject = context;
	const struct cfi_table *table = &subject->eh_frame;
	struct fde fde;

	if (cfi_table_find(table, address, &fde) ||
	    cfi_table_find(table = &subject->debug_frame, address, &fde))
		return cfi_program_run(&table->frames, &fde, address, row);
	return subject->arch->has_thumb && exidx_find(&subject->exidx, address, row);
}

static void question_x86(struct subject *subject, uint64_t address, struct unwind_rule *rule)
{
	struct stub stub;

	code_reader_allow(&subject->reader);
	rule->never_returns = x86_paths_ends_in_trap(&subject->reader, address, 1);
	x86_paths_moves_sp(&subject->reader, CODE_START, address);
	throwing_has_begun(&subject->reader, address);
	x86_is_in_clone(&subject->view, address);
	x86_follow_stub(&subject->view, address, &stub);
	if (x86_returns_from_signal(&subject->view, address)) {
		x86_describe_signal_frame(&rule->row);
		rule->kind = RULE_FROM_ROW;
	}
}

static void question_link_code(struct subject *subject, uint64_t address, struct unwind_rule *rule)
{
	struct code_reader *code = &subject->reader;
	bool after_call = address & 1;
	uint64_t pc = address + after_call;
	struct frame_row row;
	struct stub stub;

	code_reader_allow(code);
	if (subject->arch->has_thumb && arm_layout_has_data_at(code, pc, 1))
		return;
	if (subject->arch->has_thumb)
		pc |= arm_layout_mode(code, pc) != MODE_ARM;
	link_code_ends_thread(code, pc);
	link_code_is_in_clone(code, pc);
	link_code_end_of_entry(code, pc);
	link_code_follow_stub(code, CODE_START, address, &stub);
	if (link_code_returns_from_signal(code, pc, true, &row)) {
		rule->row = row;
		rule->kind = RULE_FROM_ROW;
	} else if (code_paths_read_ahead(code, &(struct syscall_rows){ subject, find_listed_row },
					 pc, after_call, &row) == PATH_FOUND ||
		   code_paths_read_from(code, CODE_START | (pc & 1), pc, after_call, &row) ||
		   (after_call && prologue_find_row(code, pc, &row))) {
		rule->row = row;
		unwind_rule_reduce(rule, subject->arch);
	}
}

static const struct unwind_rule *find_rule(void *context, uint64_t address)
{
	struct subject *subject = context;
	struct unwind_rule rule = { .kind = RULE_NOT_CODE };

	if (address - CODE_START < SPACING) {
		struct frame_row row;

		rule.kind = RULE_NO_INFO;
		if (find_listed_row(subject, address, &row)) {
			rule.row = row;
			unwind_rule_reduce(&rule, subject->arch);
		}
		(arch_has_link_register(subject->arch) ? question_link_code
						       : question_x86)(subject, address, &rule);
	}

	uint32_t number = intern(&subject->rules, &rule, sizeof rule);

	return subject->rules.values.items[number].bytes;
}

static bool follows_call(void *context, uint64_t address)
{
	struct subject *subject = context;

	if (!arch_has_link_register(subject->arch))
		return x86_ends_with_call(&subject->view, address);
	return link_code_ends_with_call(&subject->reader, address) ||
	       (subject->arch->has_thumb &&
		link_code_ends_with_call(&subject->reader, address | 1));
}

static const struct unwind_rule *infer_rule(void *context, uint64_t pc, bool after_call)
{
	struct subject *subject = context;
	struct x86_question question = { pc, after_call, .start = pc % 4 ? 0 : CODE_START,
					 .may_search = true };

	code_reader_allow(&subject->reader);
	if (arch_has_link_register(subject->arch) ||
	    !x86_paths_find_row(&subject->reader, question, &subject->inferred.row))
		return NULL;
	unwind_rule_reduce(&subject->inferred, subject->arch);
	return &subject->inferred;
}

static uint64_t call_target(void *context, uint64_t return_address)
{
	return x86_paths_callee_before(&((struct subject *)context)->reader, return_address);
}

static bool starts_fiber(void *context, uint64_t address)
{
	(void)context;
	return address == CODE_START;
}

static void evaluate(const struct subject *subject)
{
	struct stack_copy stack = { .start = FUZZING_STACK_START,
				    .bytes = subject->parts[STACK].bytes };
	struct registers registers = { .pc = CODE_START };
	struct frame_state frame = { subject->arch, &registers, &stack };
	uint64_t initial = FUZZING_STACK_START, result;

	register_set(&registers, subject->arch->sp, FUZZING_STACK_START);
	expression_evaluate(subject->parts[EXPRESSION].bytes, &frame, &initial, &result);
	expression_evaluate(subject->parts[EXPRESSION].bytes, &frame, NULL, &result);
}

static void walk_from_all_over(struct subject *subject)
{
	static uint64_t version;
	struct address_space space = { .version = ++version,
				       .context = subject,
				       .find_rule = find_rule,
				       .follows_call = follows_call,
				       .infer_rule = infer_rule,
				       .call_target = call_target,
				       .starts_fiber = starts_fiber,
				       .end_of_code = CODE_START + SPACING };
	size_t size = subject->parts[CODE].bytes.left;

	for (size_t at = 0; at <= size; at += 2 * (1 + size / 2 / MOST_STARTS)) {
		uint64_t pc = CODE_START + at;

		cfi_table_next_start(&subject->eh_frame, pc);
		cfi_table_next_start(&subject->debug_frame, pc);
		exidx_next_start(&subject->exidx, pc);
		fuzzing_walk(subject->arch, &space, pc, subject->parts[STACK].bytes);
	}
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static const uint16_t machines[] = { EM_X86_64, EM_386,	  EM_AARCH64, EM_ARM,
					     EM_PPC,	EM_PPC64, EM_RISCV };
	struct cursor input = cursor_over(data, size, false);
	struct subject subject = { .arch = arch_of_elf(
					   machines[cursor_u8(&input) % COUNT_OF(machines)]) };
	bool is_big_endian = cursor_u8(&input) & 1;
	struct cfi_section *parts = subject.parts;

	for (size_t i = 0; i < PARTS; i++)
		parts[i] = (struct cfi_section){
			.bytes = fuzzing_next_part(&input, is_big_endian != HOST_IS_BIG_ENDIAN),
			.address = i == DEBUG_FRAME ? 0 : (i + 1) * SPACING,
			.is_debug_frame = i == DEBUG_FRAME,
			.word_size = subject.arch->word_size,
		};
	cfi_header_frames_address(&parts[EH_FRAME_HDR]);
	cfi_table_init(&subject.eh_frame, &parts[EH_FRAME], &parts[EH_FRAME_HDR]);
	cfi_table_init(&subject.debug_frame, &parts[DEBUG_FRAME], NULL);
	subject.exidx = (struct exidx_table){ parts[EXIDX], parts[EXTAB] };
	subject.view = (struct code_view){ subject.arch, CODE_START, parts[CODE].bytes.at,
					   parts[CODE].bytes.left };
	subject.reader = (struct code_reader){ .arch = subject.arch,
					       .data_is_big_endian = is_big_endian,
					       .context = &subject,
					       .read = read_instructions };
	evaluate(&subject);
	walk_from_all_over(&subject);
	code_reader_free(&subject.reader);
	cfi_table_free(&subject.eh_frame);
	cfi_table_free(&subject.debug_frame);
	interner_free(&subject.rules);
	for (size_t i = 0; i < PARTS; i++)
		fuzzing_free_part(parts[i].bytes);
	return 0;
}
