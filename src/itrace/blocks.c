#include "itrace/blocks.h"

#include "binary/image/image.h"
#include "binary/rules/rules.h"
#include "binary/symbols/symbols.h"
#include "unwind/arch/x86_encoding.h"

enum { LAST_START = 63, SP = 4, BP = 5, EXCHANGE = 0x87, STORE = 0x89, LOAD = 0x8b };

static void set_end(struct block *block, enum block_end end, unsigned flags)
{
	block->end = (uint8_t)end;
	block->flags = (uint16_t)(IS_BRANCH | flags);
}

static void classify_by_operand(struct block *block, const struct x86_encoding *code)
{
	const unsigned operation = code->reg & 7;

	if (code->opcode == 0xff && operation >= 2 && operation <= 5)
		set_end(block, ENDS_INDIRECT, operation <= 3 ? IS_CALL : 0);
	else if (code->opcode == (MAP_0F | 0xae) && code->prefix == 0xf3 && operation == 4)
		block->end = ENDS_WITH_PTWRITE;
	/* vmlaunch and vmresume */
	else if (code->opcode == (MAP_0F | 0x01) && !code->is_in_memory && !operation &&
		 (code->rm == 2 || code->rm == 3))
		set_end(block, ENDS_INDIRECT, IS_CALL);
}

static void classify(struct block *block, const struct x86_encoding *code)
{
	const unsigned opcode = code->opcode;

	if (code->has_vex)
		return;
	block->displacement = (int32_t)code->immediate;
	if ((opcode & ~0xfU) == 0x70 || (opcode & ~0xfU) == (MAP_0F | 0x80) ||
	    (opcode & ~3U) == 0xe0)
		set_end(block, ENDS_CONDITIONAL, IS_CONDITIONAL);
	else if (opcode == 0xe8 || opcode == 0xe9 || opcode == 0xeb)
		set_end(block, ENDS_DIRECT, opcode == 0xe8 ? IS_CALL : 0);
	else if (opcode == 0xc2 || opcode == 0xc3)
		set_end(block, ENDS_WITH_RETURN, IS_RETURN);
	else if (opcode == 0xca || opcode == 0xcb || opcode == 0xcf)
		set_end(block, ENDS_INDIRECT, IS_RETURN | (opcode == 0xcf ? IS_INTERRUPT : 0));
	else if (opcode == 0xcc || opcode == 0xcd || opcode == 0xf1)
		set_end(block, ENDS_INDIRECT, IS_CALL | IS_INTERRUPT);
	else if (opcode == (MAP_0F | 0x05) || opcode == (MAP_0F | 0x34))
		set_end(block, ENDS_INDIRECT, IS_CALL | IS_SYSTEM);
	else if (opcode == (MAP_0F | 0x07) || opcode == (MAP_0F | 0x35))
		set_end(block, ENDS_INDIRECT, IS_RETURN | IS_SYSTEM);
	else
		classify_by_operand(block, code);
}

/* Fibers load the stack pointer from outside the stack, or keep the old one just before they set
 * it. alloca and longjmp do neither. */
static bool switches_stacks(const struct x86_encoding *code, struct cursor rest, bool is_32_bit)
{
	struct x86_encoding next;

	if (code->opcode == EXCHANGE)
		return code->reg == SP || (!code->is_in_memory && code->rm == SP);
	if (code->opcode == LOAD)
		return code->reg == SP && code->is_in_memory && code->rm != SP && code->rm != BP;
	return code->opcode == STORE && code->reg == SP && x86_split(rest, !is_32_bit, &next) &&
	       next.opcode == STORE && !next.is_in_memory && next.rm == SP && next.reg != BP &&
	       (code->is_in_memory || next.reg != code->rm);
}

static struct block read_block(struct binary *binary, uint64_t offset, bool is_32_bit)
{
	struct cursor bytes =
		symbols_code_at(binary, offset, LAST_START + 2 * X86_LONGEST_INSTRUCTION);
	struct block block = { .end = ENDS_OPEN };
	struct x86_encoding code;

	bytes.swapped = HOST_IS_BIG_ENDIAN;
	while (block.end == ENDS_OPEN && block.size <= LAST_START &&
	       x86_split(bytes, !is_32_bit, &code)) {
		block.starts |= UINT64_C(1) << block.size;
		block.count++;
		block.size += block.last_size = code.size;
		cursor_take(&bytes, code.size);
		classify(&block, &code);
		/* The kernel's switches are between threads, which have their own open calls. */
		block.switches_stacks |=
			binary_has_file_offsets(binary) && switches_stacks(&code, bytes, is_32_bit);
	}
	return block;
}

struct block_cache *block_cache_new(struct traced_code *code)
{
	struct block_cache *cache = allocate_zeroed(1, sizeof *cache);

	cache->code = code;
	return cache;
}

void block_cache_fill(struct block_cache *cache, struct block *slot, const struct space *space)
{
	struct traced_code *code = cache->code;
	const struct block wanted = *slot;
	const bool is_32_bit = slot->tag & 1;
	uint64_t offset;
	struct binary *binary = sideband_binary_at(code->sideband, space, slot->address, &offset);

	if (!binary)
		return;
	pthread_mutex_lock(&code->lock);

	uint32_t index = map_number(&code->by_place, offset, binary->id << 1 | is_32_bit,
				    code->blocks.count);

	if (index == code->blocks.count)
		array_push(&code->blocks, read_block(binary, offset, is_32_bit));
	*slot = code->blocks.items[index];
	pthread_mutex_unlock(&code->lock);
	slot->address = wanted.address;
	slot->tag = wanted.tag;
}

struct traced_function traced_function_at(struct traced_code *code, const struct space *space,
					  uint64_t address)
{
	uint64_t offset, in_file;
	struct binary *binary = sideband_binary_at(code->sideband, space, address, &offset);
	struct traced_function function = { .binary = binary };
	struct stub stub;

	/* The kernel throws nothing, and has no thread's root. */
	if (!binary || !binary_has_file_offsets(binary))
		return function;
	pthread_mutex_lock(&code->lock);

	const struct symbol_place symbol = symbols_at(binary, offset);
	const enum rule_kind kind = rules_at(binary, offset)->kind;
	const uint64_t start =
		symbol.name ? offset - symbol.offset : rules_function_start(binary, offset);

	function.start = start ? address - (offset - start) : 0;
	function.is_root = kind == RULE_ROOT || kind == RULE_CLONE;
	function.is_stub = image_address_of(binary, offset, &in_file) &&
			   image_follow_stub(binary, in_file, &stub);
	function.is_cold_part = symbol.name && strstr(symbol.name, ".cold");
	pthread_mutex_unlock(&code->lock);
	return function;
}

void traced_code_free(struct traced_code *code)
{
	array_free(&code->blocks);
	map_free(&code->by_place);
}
