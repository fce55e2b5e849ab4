/* Go's table gives only the size of a frame. The rest is the same in all of its functions. */
#include "binary/rules/rule_sources.h"

#include "base/text.h"
#include "unwind/arch/x86_encoding.h"
#include "unwind/infer/x86_code.h"

enum { LONGEST_SYSTEMSTACK = 256, INJECTED_FRAME = 16 };

static enum go_role role_of(const char *name)
{
	static const char *const names[] = {
		[GO_ORDINARY] = "",
		[GO_SYSTEMSTACK] = "runtime.systemstack",
		[GO_ASMCGOCALL] = "runtime.asmcgocall",
		[GO_CGOCALLBACK] = "runtime.cgocallback",
		[GO_MORESTACK] = "runtime.morestack",
		[GO_MCALL] = "runtime.mcall",
		[GO_SCHEDULE] = "runtime.schedule",
	};

	for (size_t role = 0; role < COUNT_OF(names); role++)
		if (text_equals(name, names[role]))
			return (enum go_role)role;
	return GO_ORDINARY;
}

static struct register_rule saved_at(int32_t offset)
{
	return (struct register_rule){ .recovery = RECOVER_AT_OFFSET, .number = offset };
}

static void describe_frame(const struct arch *arch, int32_t size, struct frame_row *row)
{
	bool has_link = arch_has_link_register(arch);

	frame_row_of_frameless_code(row, arch, has_link ? size : size + arch->word_size);
	if (!size)
		return;
	/* Go keeps no register across a call. */
	for (uint64_t left = arch->preserved & ~(REGISTER_BIT(arch->sp) | REGISTER_BIT(arch->fp));
	     left; left &= left - 1)
		row->registers[__builtin_ctzll(left)].recovery = RECOVER_UNDEFINED;
	if (has_link)
		row->registers[arch->link] = saved_at(-size);
	else if (arch->word_size == 8)
		row->registers[arch->fp] = saved_at(-2 * arch->word_size);
}

/* A signal handler makes the interrupted code seem to have called these. Where there is a link
 * register, it first saves that in a small frame. */
static void describe_injected_call(const struct arch *arch, int32_t size, struct frame_row *row)
{
	row->is_signal_frame = true;
	if (arch->elf_machine != EM_AARCH64)
		return;
	row->cfa.number += INJECTED_FRAME;
	row->return_register = arch->pc;
	row->registers[arch->pc] = size ? saved_at(-size - INJECTED_FRAME)
					: (struct register_rule){ .recovery = RECOVER_IN_REGISTER,
								  .number = arch->link };
	row->registers[arch->link] = saved_at(-INJECTED_FRAME);
}

/* At a call, a function that has moved to another stack still has its frame pointer. */
static bool describe_moved_frame(const struct arch *arch, uint64_t address, int32_t size,
				 struct frame_row *row)
{
	if (arch->elf_machine != EM_AARCH64 || !size || !(address & 1))
		return false;
	row->cfa_register = arch->fp;
	row->cfa.number += arch->word_size;
	return true;
}

bool go_rules_decode(struct image *image, uint64_t address, struct unwind_rule *rule,
		     struct fde *extent)
{
	const struct go_table *table = unwind_tables_go(&image->tables);
	const struct arch *arch = image->arch;
	struct go_function function;
	struct go_stretch size;

	if (!go_table_find(table, address, &function) ||
	    !go_table_frame_size(table, &function, address, &size))
		return false;

	enum go_role role = role_of(function.name);

	*rule = (struct unwind_rule){ .go_role = (uint8_t)role,
				      .keeps_fp = size.value && arch->word_size == 8 };
	*extent = (struct fde){ .start = function.start,
				.end = function.end,
				.row_start = size.start,
				.row_end = size.end < function.end ? size.end : function.end };
	describe_frame(arch, size.value, &rule->row);
	/* The runtime's own traces stop at a signal handler, but the kernel's frame is beyond it.
	 */
	if (function.is_outermost && !text_equals(function.name, "runtime.sigtramp"))
		frame_row_of_root(&rule->row, arch);
	if (text_equals(function.name, "runtime.asyncPreempt") ||
	    text_equals(function.name, "runtime.sigpanic"))
		describe_injected_call(arch, size.value, &rule->row);
	if (arch->elf_machine == EM_X86_64 && text_starts_with(function.name, "runtime.sigreturn"))
		x86_describe_signal_frame(&rule->row);

	bool is_described = !function.writes_sp || frame_row_is_root(&rule->row) || role ||
			    describe_moved_frame(arch, address, size.value, &rule->row);

	unwind_rule_reduce(rule, arch);
	if (role && role != GO_SCHEDULE)
		rule->kind = RULE_GO_SWITCH;
	if (!is_described)
		*rule = (struct unwind_rule){ .kind = RULE_NO_INFO };
	return true;
}

/* It loads g from thread-local storage, at a fixed offset or at one that it has just put in a
 * register. Then it compares g with m's other stacks, of which the goroutine is the last. */
static struct go_layout read_x86_layout(struct cursor code)
{
	enum { LOAD = 0x8b, SET = 0xc7, COMPARE_WITH = 0x3b, CALL = 0xe8 };
	struct go_layout layout = { 0 };
	struct x86_encoding at;

	for (; x86_split(code, true, &at); cursor_take(&code, at.size)) {
		if (at.opcode == CALL && layout.goroutine_in_m)
			break;
		if (at.opcode == LOAD && at.is_in_memory && at.rm == X86_NO_BASE)
			layout.g_in_tls = (int32_t)at.displacement;
		if (at.opcode == SET && !at.is_in_memory)
			layout.g_in_tls = (int32_t)at.immediate;
		if ((at.opcode | 2) == COMPARE_WITH && at.is_in_memory &&
		    at.displacement > INT8_MAX)
			layout.goroutine_in_m = (uint32_t)at.displacement;
	}
	return layout;
}

/* Here g has a register, and the goroutine is the first field so far in. With cgo, g is also
 * the first thread-local variable, after the two words that the ABI keeps. */
static struct go_layout read_arm64_layout(struct code_reader *code, uint64_t start, uint64_t end)
{
	struct go_layout layout = { .g_in_tls = 2 * sizeof(uint64_t) };

	code_reader_allow(code);
	for (uint64_t address = start; address < end; address += sizeof(uint32_t)) {
		struct transfer transfer = code_reader_decode(code, address).transfer;

		if (transfer.loads && transfer.offset > INT8_MAX && !layout.goroutine_in_m)
			layout.goroutine_in_m = (uint32_t)transfer.offset;
	}
	return layout;
}

/* The offsets change between versions, and systemstack has all of them in its first instructions.
 */
struct go_layout go_rules_layout(struct image *image)
{
	struct go_function function;

	if (!go_table_find_named(unwind_tables_go(&image->tables), "runtime.systemstack",
				 &function))
		return (struct go_layout){ 0 };

	uint64_t size = function.end - function.start;

	if (size > LONGEST_SYSTEMSTACK)
		size = LONGEST_SYSTEMSTACK;
	if (image->arch->elf_machine == EM_X86_64)
		return read_x86_layout(
			segments_bytes(&image->segments, image->code, function.start, size));
	return image->arch->elf_machine == EM_AARCH64
		       ? read_arm64_layout(&image->reader, function.start, function.start + size)
		       : (struct go_layout){ 0 };
}
