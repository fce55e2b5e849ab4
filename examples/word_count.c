/* The program that `make demo` profiles. It is optimised and has no frame pointers, its hottest
 * functions are inlined, and some of its time is in a callback from the C library. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { WORD_COUNT = 1000000, WORD_SIZE = 8 };

struct word {
	char letters[WORD_SIZE];
};

static inline unsigned next_random(unsigned *state)
{
	for (int round = 0; round < 8; round++)
		*state = *state * 1664525 + 1013904223 + (*state >> 13);
	return *state >> 16;
}

static inline void make_word(struct word *word, unsigned *state)
{
	for (int i = 0; i < WORD_SIZE - 1; i++)
		word->letters[i] = (char)('a' + next_random(state) % 6);
}

__attribute__((noinline)) static void make_text(struct word *words)
{
	unsigned state = 1;

	for (size_t i = 0; i < WORD_COUNT; i++)
		make_word(&words[i], &state);
}

static int compare_words(const void *a, const void *b)
{
	return strcmp(a, b);
}

__attribute__((noinline)) static size_t count_distinct(struct word *words)
{
	size_t distinct = 1;

	qsort(words, WORD_COUNT, sizeof *words, compare_words);
	for (size_t i = 1; i < WORD_COUNT; i++)
		distinct += compare_words(&words[i - 1], &words[i]) != 0;
	return distinct;
}

int main(void)
{
	static struct word words[WORD_COUNT];

	make_text(words);
	printf("%zu distinct words\n", count_distinct(words));
	return 0;
}
