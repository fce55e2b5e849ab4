/* cmocka, with the headers that it needs first, and numbers that are the same on every run. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

/* base/error.h has a fail() of its own, and may be included before or after this. */
#pragma push_macro("fail")
#undef fail
#include <cmocka.h>
#pragma pop_macro("fail")

#include "base/map.h"
#include "base/memory.h"

#include <stdbool.h>
#include <stdlib.h>

enum { EXIT_SKIPPED = 77 };

#define TEST(name) static void name(__attribute__((unused)) void **fixture)

/* Ends the test with a message unless `condition` holds. For loops, where a line number does not
 * say which case failed. */
#define expect(condition, ...)                                                                     \
	((condition) ? (void)0                                                                     \
		     : (print_error(__VA_ARGS__), print_error("\n"), _fail(__FILE__, __LINE__),    \
			abort()))

struct random {
	uint64_t state;
};

static inline uint64_t random_u64(struct random *random)
{
	return hash_mix(random->state += UINT64_C(0x632be59bd9b4e019));
}

static inline uint32_t random_below(struct random *random, size_t limit)
{
	expect(limit > 0, "there is no number below 0");
	return (uint32_t)(random_u64(random) % limit);
}

static inline void random_fill(struct random *random, uint8_t *bytes, size_t size)
{
	for (size_t i = 0; i < size; i++)
		bytes[i] = (uint8_t)random_u64(random);
}

/* A string literal's bytes without its NUL, for tables of cases. */
struct literal {
	const char *bytes;
	size_t size;
};

#define LITERAL(text)                                                                              \
	{                                                                                          \
		text, sizeof(text) - 1                                                             \
	}
