/* The code that HotSpot generates for itself: its interpreter, and stubs. */
#pragma once

#include "base/range_index.h"
#include "runtime/hotspot/code_cache.h"

/* Set `jvm` and `layout`, and leave the rest as zeroes. */
struct stubs {
	struct runtime *jvm;
	const struct vm_layout *layout;

	struct memory_span interpreter; /* a copy */
	struct range_index returns; /* its parts that calls return to */
	uint64_t call_stub_return; /* in the stub through which C calls Java */

	bool has_looked_for_list;
	uint64_t list,
		newest; /* of the routines' descriptions: its variable, and its head so far */
	struct range_index routines; /* their values are indexes into `names` */
	ARRAY(uint64_t) names; /* their addresses */
};

/* Fails if the JVM has not made its interpreter yet. */
bool stubs_open(struct stubs *stubs);

static inline bool stubs_is_interpreter(const struct stubs *stubs, uint64_t address)
{
	return address - stubs->interpreter.start < stubs->interpreter.size;
}

/* NULL if that stub is not made of routines, or their list was not found. */
const struct range *stubs_find_routine(struct stubs *stubs, const struct blob *blob,
				       uint64_t address);

/* What a virtual thread's outermost frame on the stack returns to, to have more fetched. */
bool stubs_is_return_barrier(struct stubs *stubs, uint64_t pc);

/* A place with the name of the stub at that address. */
uint32_t stubs_place(struct stubs *stubs, const struct blob *blob, uint64_t address);

void stubs_free(struct stubs *stubs);
