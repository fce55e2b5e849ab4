/* The slow program of the tutorial: it counts the numbers in a list that repeat an earlier one.
 * With -DSORTED, it is the fixed one. */
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

enum { COUNT = 80000 };

static void fill(unsigned *numbers)
{
	unsigned state = 1;

	for (size_t i = 0; i < COUNT; i++) {
		state = state * 1664525 + 1013904223;
		numbers[i] = state >> 12;
	}
}

#ifndef SORTED
static bool is_among(unsigned number, const unsigned *numbers, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (numbers[i] == number)
			return true;
	return false;
}

static size_t count_duplicates(const unsigned *numbers)
{
	size_t duplicates = 0;

	for (size_t i = 0; i < COUNT; i++)
		duplicates += is_among(numbers[i], numbers, i);
	return duplicates;
}
#else
static int compare(const void *left, const void *right)
{
	unsigned a = *(const unsigned *)left, b = *(const unsigned *)right;

	return (a > b) - (a < b);
}

static size_t count_duplicates(unsigned *numbers)
{
	size_t duplicates = 0;

	qsort(numbers, COUNT, sizeof *numbers, compare);
	for (size_t i = 1; i < COUNT; i++)
		duplicates += numbers[i] == numbers[i - 1];
	return duplicates;
}
#endif

int main(void)
{
	static unsigned numbers[COUNT];

	fill(numbers);
	printf("%zu duplicates\n", count_duplicates(numbers));
	return 0;
}
