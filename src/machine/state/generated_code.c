#include "machine/state/generated_code.h"

#include "base/process_memory.h"
#include "binary/files/locate.h"
#include "machine/state/machine.h"
#include "unwind/infer/x86_paths.h"

enum { PAGE = 4096, COMPARED_BYTES = 32, MOST_ANSWERS = 1 << 18 };

/* For one address. */
struct answer {
	uint64_t era; /* in which the code was last looked at */
	uint8_t code[COMPARED_BYTES]; /* from the address on */
	bool was_read, has_looked_for_rule;
	const struct unwind_rule *rule;
};

struct generated_code {
	struct process *process;
	uint64_t era;
	struct code_reader reader;
	struct jit_tables *jitdump; /* may be NULL */
	bool has_looked_for_jitdump;
	bool has_caught_up; /* with it, in this era */
	struct interner rules;
	struct map answer_by_address;
	ARRAY(struct answer) answers;
};

static struct jit_tables *jitdump_of(struct generated_code *code)
{
	struct process *process = code->process;

	if (!code->has_looked_for_jitdump && process->jitdump)
		code->jitdump = jit_tables_open(locate_open_jit_file(process->jitdump));
	code->has_looked_for_jitdump = true;
	if (!code->has_caught_up && code->jitdump)
		jit_tables_catch_up(code->jitdump);
	code->has_caught_up = true;
	return code->jitdump;
}

/* The function in the jitdump, or NULL. */
static const struct jit_function *logged_function(struct generated_code *code, uint64_t address)
{
	return jitdump_of(code) ? jit_tables_find(code->jitdump, address, code->process->jit_time)
				: NULL;
}

static size_t read_code(void *context, uint64_t address, uint8_t *bytes, size_t size)
{
	struct generated_code *code = context;
	const struct process *process = code->process;
	size_t in_page = size_min(size, (size_t)(PAGE - address % PAGE));

	if (process->machine->catalog->settings.live &&
	    mappings_find(&process->mappings, address)) {
		if (process_memory_read(process->pid, address, bytes, size))
			return size;
		if (in_page < size && process_memory_read(process->pid, address, bytes, in_page))
			return in_page;
	}

	const struct jit_function *function = logged_function(code, address);

	return function ? jit_tables_read_code(code->jitdump, function, address, bytes, size) : 0;
}

static void forget_answers(struct generated_code *code)
{
	map_free(&code->answer_by_address);
	array_free(&code->answers);
}

static struct generated_code *code_of(struct process *process, const struct arch *arch)
{
	const struct machine *machine = process->machine;
	uint64_t era = machine->catalog->settings.live ? machine->era : process->mappings.version;
	struct generated_code *code = process->generated;

	if (!code) {
		code = process->generated = allocate_zeroed(1, sizeof *code);
		code->process = process;
		code->reader = (struct code_reader){ .context = code, .read = read_code };
	}
	if (code->era != era) {
		code->era = era;
		code->has_caught_up = false;
		code_reader_forget(&code->reader);
	}
	if (code->reader.arch != arch || code->answers.count == MOST_ANSWERS)
		forget_answers(code);
	code->reader.arch = arch;
	return code;
}

/* Once the process has ended, what was read before still stands. */
static struct answer *answer_for(struct generated_code *code, uint64_t pc, bool after_call)
{
	uint32_t index = map_number(&code->answer_by_address, pc, after_call, code->answers.count);

	array_grow_zeroed(&code->answers, index + (size_t)1);

	struct answer *answer = &code->answers.items[index];
	struct answer now = { .era = code->era, .was_read = true };

	if (answer->era != code->era &&
	    read_code(code, pc - after_call, now.code, sizeof now.code) &&
	    (!answer->was_read || memcmp(answer->code, now.code, sizeof now.code) != 0))
		*answer = now;
	else if (answer->era != code->era && !answer->rule && code->process->jitdump)
		answer->has_looked_for_rule = false; /* its table may have been written since */
	answer->era = code->era;
	return answer;
}

/* The instructions go first: where they answer, they are right, and tables are not always. */
static const struct unwind_rule *find_rule(struct generated_code *code, uint64_t pc,
					   bool after_call)
{
	const struct arch *arch = code->reader.arch;
	struct x86_question question = { .pc = pc, .after_call = after_call };
	struct unwind_rule rule = { 0 };

	code_reader_allow(&code->reader);
	if (arch_has_link_register(arch) ||
	    !x86_paths_find_row(&code->reader, question, &rule.row)) {
		const struct jit_function *function = logged_function(code, pc - after_call);

		if (!function ||
		    !jit_tables_find_row(code->jitdump, function, arch, pc - after_call, &rule.row))
			return NULL;
	}
	unwind_rule_reduce(&rule, arch);

	uint32_t id = intern(&code->rules, &rule, sizeof rule);

	return code->rules.values.items[id].bytes;
}

const struct unwind_rule *generated_code_infer_rule(struct process *process,
						    const struct arch *arch, uint64_t pc,
						    bool after_call)
{
	struct generated_code *code = code_of(process, arch);
	struct answer *answer = answer_for(code, pc, after_call);

	if (!answer->has_looked_for_rule && answer->was_read)
		answer->rule = find_rule(code, pc, after_call);
	answer->has_looked_for_rule = true;
	return answer->rule;
}

uint64_t generated_code_call_target(struct process *process, const struct arch *arch,
				    uint64_t return_address)
{
	struct code_reader *reader = &code_of(process, arch)->reader;

	code_reader_allow(reader);
	return x86_paths_callee_before(reader, return_address);
}

struct jit_tables *generated_code_jitdump(struct process *process)
{
	if (!process->jitdump)
		return NULL;
	return jitdump_of(
		code_of(process, process->generated ? process->generated->reader.arch : NULL));
}

void generated_code_forget(struct process *process)
{
	struct generated_code *code = process->generated;

	if (!code)
		return;
	forget_answers(code);
	interner_free(&code->rules);
	jit_tables_free(code->jitdump);
	code_reader_free(&code->reader);
	free(code);
	process->generated = NULL;
}
