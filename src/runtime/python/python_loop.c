#include "runtime/python/python_loop.h"

#include "binary/image/image.h"

enum { LONGEST_LOOP = 1 << 18, LONGEST_PROLOGUE = 1024 };

/* Goes through the instructions in the order of their addresses. */
struct scan {
	struct code_reader *code;
	uint64_t start, size, next; /* in the binary's own addresses */
	struct instruction instruction;
};

static struct scan start_scan(const struct loaded_binary *python, struct export loop)
{
	uint64_t start = loop.address - python->bias;
	struct scan scan = { &image_of(python->binary)->reader, start,
			     loop.size < LONGEST_LOOP ? loop.size : 0, .next = start };

	code_reader_allow(scan.code);
	return scan;
}

static bool scan_next(struct scan *scan)
{
	if (scan->next - scan->start >= scan->size)
		return false;
	scan->instruction = code_reader_decode(scan->code, scan->next);
	scan->next += scan->instruction.size;
	return true;
}

/* It is where nearly all jumps out of the loop lead. */
static struct export find_cold_part(const struct loaded_binary *python, struct export loop)
{
	enum { LEAST_LEAD = 8 };
	uint64_t favourite = 0, lead = 0;

	for (struct scan scan = start_scan(python, loop); scan_next(&scan);) {
		if (scan.instruction.flow != FLOW_JUMP ||
		    scan.instruction.target - scan.start < scan.size)
			continue;

		uint64_t function = image_listed_start(python->binary, scan.instruction.target);

		favourite = lead ? favourite : function;
		lead = function == favourite ? lead + 1 : lead - 1;
	}
	if (lead < LEAST_LEAD || !favourite)
		return (struct export){ 0 };
	return (struct export){ favourite,
				image_next_function(python->binary, favourite) - favourite };
}

static int64_t change_of_sp(const struct instruction *instruction, uint8_t sp)
{
	const struct sum *sum = &instruction->sum;

	return (sum->to == sp && sum->from == sp ? sum->constant : 0) +
	       (instruction->transfer.base == sp ? instruction->transfer.writeback : 0);
}

/* It ends where the way first forks off for good, or where the running loop comes back to. */
static void find_prologue(const struct loaded_binary *python, struct export loop,
			  struct python_loop *found)
{
	struct scan scan = start_scan(python, loop);
	uint64_t first = scan.start, end = scan.start;
	int64_t frame_size = 0;

	while (end - scan.start < LONGEST_PROLOGUE && scan_next(&scan) &&
	       (scan.instruction.flow == FLOW_ON ||
		scan.instruction.condition != CONDITION_ALWAYS)) {
		int64_t change = change_of_sp(&scan.instruction, scan.code->arch->sp);

		frame_size -= change;
		first = change ? scan.next : first;
		end = scan.next;
	}
	while (scan_next(&scan))
		if (scan.instruction.flow == FLOW_JUMP && scan.instruction.target >= first &&
		    scan.instruction.target < end)
			end = scan.instruction.target;
	found->prologue = (struct export){ first, end - first };
	found->frame_size = (uint16_t)frame_size;
}

const struct python_loop *python_loop_of(const struct loaded_binary *python, struct export loop,
					 bool has_cframes)
{
	struct binary *binary = python->binary;

	if (!binary->python_loop) {
		struct python_loop found = { 0 };

		if (has_cframes)
			find_prologue(python, loop, &found);
		else
			found.cold_part = find_cold_part(python, loop);
		binary->python_loop = arena_copy(&binary->arena, &found, sizeof found);
	}
	return binary->python_loop;
}
