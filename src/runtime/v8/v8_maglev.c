#include "runtime/v8/v8_maglev.h"

#include "base/memory.h"

enum { EXIT_SIZE = 4, EXIT_WORDS = 3, MOST_INSTRUCTIONS = 400, NO_EXIT = -1, RETURNS = -2 };

/* The operations of a translation. A byte past the last stands for a short MATCH_PREVIOUS. */
enum {
	LAST_INTERPRETED_FRAME = 1,
	FIRST_BEGIN = 14,
	LAST_BEGIN,
	MATCH_PREVIOUS = 44,
	OPERATION_COUNT
};

enum { MOST_OPERANDS = 6, MOST_OPERATIONS = 1 << 16 };

static const char operand_counts[OPERATION_COUNT + 1] =
	"643321343331003311101111111111111111101111121";

struct operation {
	uint8_t code;
	uint64_t operands[MOST_OPERANDS];
};

static struct operation next_operation(struct cursor *bytes)
{
	struct operation operation = { .code = cursor_u8(bytes) };

	if (operation.code >= OPERATION_COUNT)
		return (struct operation){ MATCH_PREVIOUS,
					   { operation.code - (unsigned)OPERATION_COUNT } };
	for (int i = 0; i < operand_counts[operation.code] - '0'; i++)
		operation.operands[i] = cursor_uleb(bytes);
	return operation;
}

static int64_t signed_operand(uint64_t stored)
{
	return stored & 1 ? -(int64_t)(stored >> 1) : (int64_t)(stored >> 1);
}

static bool begins(struct operation operation)
{
	return operation.code == FIRST_BEGIN || operation.code == LAST_BEGIN;
}

/* A translation starts with how far back another is, from which it may take runs of operations. The
 * two are read in step. */
static int read_translation(struct cursor all, uint64_t start, struct v8_translated_frame *frames,
			    size_t capacity)
{
	struct cursor own = all, basis = all;
	size_t count = 0;

	cursor_take(&own, start);

	struct operation operation = next_operation(&own);
	uint64_t matching = 0;

	if (!begins(operation) || operation.operands[0] > start)
		return -1;
	cursor_take(&basis, start - operation.operands[0]);
	next_operation(&basis);
	for (size_t done = 0; (own.left || matching) && done < MOST_OPERATIONS; done++) {
		struct operation same_place = next_operation(&basis);

		if (!matching && (operation = next_operation(&own)).code == MATCH_PREVIOUS)
			matching = operation.operands[0];
		if (matching) {
			operation = same_place;
			matching--;
		}
		if (begins(operation))
			break;
		if (operation.code > LAST_INTERPRETED_FRAME)
			continue;
		if (count == capacity)
			return -1;
		frames[count++] = (struct v8_translated_frame){
			signed_operand(operation.operands[0]),
			(uint32_t)signed_operand(operation.operands[1]),
			(uint32_t)signed_operand(operation.operands[2])
		};
	}
	return count && !own.overrun ? (int)count : -1;
}

static uint64_t little_number(struct cursor *bytes, unsigned size)
{
	uint64_t number = 0;

	for (unsigned i = 0; i < size; i++)
		number |= (uint64_t)cursor_u8(bytes) << 8 * i;
	return number;
}

/* The table's third word has the sizes of an entry's fields. An exit is stored as one more. */
static int64_t exit_of_call(struct cursor table, uint64_t return_offset)
{
	cursor_u32(&table);

	uint32_t count = cursor_u32(&table), sizes = cursor_u32(&table);
	unsigned registers_size = sizes >> 1 & 7, pc_size = sizes >> 4 & 7,
		 exit_size = sizes >> 7 & 7;
	bool has_exits = sizes & 1;

	cursor_u32(&table);
	for (; has_exits && count && table.left; count--) {
		uint64_t pc = little_number(&table, pc_size),
			 exit = little_number(&table, exit_size);

		cursor_take(&table, pc_size + 1U + registers_size);
		if (pc == return_offset)
			return (int64_t)exit - 1;
	}
	return NO_EXIT;
}

static size_t read_code(void *context, uint64_t offset, uint8_t *bytes, size_t size)
{
	struct cursor rest = *(const struct cursor *)context;

	cursor_take(&rest, offset);
	size = size_min(size, rest.left);
	if (size)
		memcpy(bytes, rest.at, size);
	return size;
}

static int64_t exit_at(const struct v8_maglev *code, uint64_t offset)
{
	return offset >= code->exits_offset && offset < code->instructions.left
		       ? (int64_t)(offset - code->exits_offset) / EXIT_SIZE
		       : NO_EXIT;
}

/* It takes no branch, as those mostly lead to slow paths. */
static int64_t next_exit(const struct v8_maglev *code, uint64_t offset)
{
	struct code_reader reader = { code->arch, .context = (void *)&code->instructions,
				      .read = read_code, .allowance = MOST_INSTRUCTIONS };
	int64_t exit = NO_EXIT;

	while (exit == NO_EXIT) {
		struct instruction instruction = code_reader_decode(&reader, offset);

		offset += instruction.size;
		if (instruction.flow == FLOW_STOP)
			break;
		if (instruction.flow == FLOW_CALL)
			exit = exit_of_call(code->safepoints, offset);
		else if (instruction.flow == FLOW_JUMP)
			exit = exit_at(code, instruction.target);
		else if (instruction.flow != FLOW_ON)
			exit = RETURNS;
		if (instruction.flow == FLOW_JUMP && instruction.condition == CONDITION_ALWAYS)
			offset = instruction.target;
	}
	code_reader_free(&reader);
	return exit;
}

/* A frame that is to be deoptimized is made to return to its call's exit. */
int v8_maglev_frames_at(const struct v8_maglev *code, uint64_t offset, bool after_call,
			struct v8_translated_frame *frames, size_t capacity)
{
	int64_t exit = exit_at(code, offset);

	if (exit == NO_EXIT && after_call)
		exit = exit_of_call(code->safepoints, offset);
	if (exit == NO_EXIT)
		exit = next_exit(code, offset);
	if (exit < 0)
		return exit == RETURNS ? 0 : -1;

	struct cursor start =
		cursor_slice(code->exits, ((uint64_t)exit * EXIT_WORDS + 1) * sizeof(uint64_t),
			     sizeof(uint64_t));
	uint64_t word = cursor_u64(&start);

	return start.overrun ? -1
			     : read_translation(code->translations, word >> 32, frames, capacity);
}
