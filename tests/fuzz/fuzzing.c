#include "fuzzing.h"

#include "base/file.h"
#include "unwind/walk/chain.h"
#include "unwind/walk/hint.h"

#include <sys/mman.h>
#include <unistd.h>

#define SEPARATOR "<cut>"

enum { MOST_FRAMES = 64 };

void fuzzing_fail(const char *condition, const char *file, int line)
{
	fprintf(stderr, "%s:%d: this does not hold: %s\n", file, line, condition);
	abort();
}

struct cursor fuzzing_next_part(struct cursor *input, bool swapped)
{
	if (!input->left)
		return cursor_over(NULL, 0, swapped);

	const uint8_t *end = memmem(input->at, input->left, SEPARATOR, strlen(SEPARATOR));
	size_t size = end ? (size_t)(end - input->at) : input->left;
	void *copy = size ? copy_bytes(input->at, size) : NULL;

	cursor_take(input, size + (end ? strlen(SEPARATOR) : 0));
	return cursor_over(copy, size, swapped);
}

void fuzzing_free_part(struct cursor part)
{
	free((void *)part.at);
}

int fuzzing_file(const void *bytes, size_t size)
{
	int fd = memfd_create("input", MFD_CLOEXEC);

	require(fd >= 0 && file_write_all(fd, bytes, size) && lseek(fd, 0, SEEK_SET) == 0);
	return fd;
}

static ssize_t show(void *context, const char *text, size_t size)
{
	(void)context;
	require(!memchr(text, '\033', size) && !memchr(text, '\r', size) && !memchr(text, 0, size));
	return (ssize_t)size;
}

FILE *fuzzing_open_screen(void)
{
	return allocated(fopencookie(NULL, "w", (cookie_io_functions_t){ .write = show }));
}

void fuzzing_check_symbols(const struct symbol_table *table)
{
	array_for_each (symbol, &table->symbols) {
		const uint64_t addresses[] = { symbol->start, symbol->end - 1, symbol->end };

		for (size_t i = 0; i < COUNT_OF(addresses); i++) {
			const struct symbol *found = symbol_table_find(table, addresses[i]);

			require(!found ||
				(found->start <= addresses[i] && addresses[i] < found->end &&
				 strlen(found->name) < SIZE_MAX / 2));
		}
	}
}

static void walk_chain(const struct chained_code *code, struct cursor stack, struct chain unwound)
{
	uint64_t addresses[MOST_FRAMES + 1] = { unwound.addresses[0] };
	struct chain chain = { addresses, 1, STOP_UNKNOWN };
	uint64_t link = cursor_word(&stack, code->arch->word_size);

	while (stack.left && chain.count < MOST_FRAMES)
		addresses[chain.count++] = cursor_word(&stack, code->arch->word_size);
	chain_fix_up(code, &chain, 0, link);
	require(chain.count <= COUNT_OF(addresses));
	chain_continue(code, &chain, MOST_FRAMES, &unwound);
	require(unwound.count <= MOST_FRAMES);
}

void fuzzing_walk(const struct arch *arch, const struct address_space *space, uint64_t pc,
		  struct cursor stack)
{
	/* It is large, and the spaces' versions keep their entries apart. */
	static struct rule_cache *cache;
	struct stack_copy copy = { .start = FUZZING_STACK_START, .bytes = stack };
	struct registers registers = { .pc = pc };
	struct cursor words = stack;
	const struct go_thread go = { .low = 1,
				      .high = 2,
				      .left_sp = FUZZING_STACK_START,
				      .left_pc = pc,
				      .g0_sp = FUZZING_STACK_START };
	uint64_t addresses[MOST_FRAMES];

	if (!cache)
		cache = rule_cache_new();
	for (unsigned number = 0; number < REGISTER_COUNT; number++)
		register_set(&registers, number, cursor_word(&words, arch->word_size));
	register_set(&registers, arch->fp, FUZZING_STACK_START + 2U * arch->word_size);
	register_set(&registers, arch->sp, FUZZING_STACK_START);
	register_set(&registers, arch->pc, pc);

	struct unwind_request request = { arch, space, &registers, &copy,
					  .go = stack.left % 2 ? &go : NULL };
	struct unwind_result result = unwind_stack(cache, &request, addresses, MOST_FRAMES);

	hint_of_rule(unwind_rule_in_use(cache, space, pc, false), arch);
	require(result.count >= 1 && result.count <= MOST_FRAMES);
	require(result.stop != STOP_UNKNOWN && result.stop < STOP_REASON_COUNT);
	walk_chain(&(struct chained_code){ cache, arch, space, stack.left % 3 == 0 }, stack,
		   (struct chain){ addresses, size_min(result.count, 2), STOP_COPY_ENDED });
}
