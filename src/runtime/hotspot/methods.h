/* The names and lines of Java methods, by the addresses of HotSpot's Method objects. */
#pragma once

#include "runtime/hotspot/vm_layout.h"

struct method {
	uint64_t code; /* the address of its bytecode */
	uint32_t code_size;
	uint32_t function; /* 0 if it could not be read */
	struct cursor lines; /* in HotSpot's form */
};

/* Set `jvm` and `layout`, and leave the rest as zeroes. */
struct methods {
	struct runtime *jvm;
	const struct vm_layout *layout;

	struct map by_address, class_by_pool;
	ARRAY(struct method) all;
	ARRAY(struct java_class) classes;
	struct arena arena;
	uint64_t unloaded_counter, unloaded; /* where the JVM counts those classes, and the count */
	unsigned batches; /* since all was forgotten */
};

/* Call it for each batch. An unloaded method's address may be given to another, so then it forgets
 * them all, and returns true. */
bool methods_catch_up(struct methods *methods);

/* It lasts until the next call. */
const struct method *methods_find(struct methods *methods, uint64_t address);

/* For a method that is not what it was. */
const struct method *methods_reread(struct methods *methods, uint64_t address);

/* `index` is of a bytecode, or negative before the first. */
uint32_t methods_place(struct methods *methods, const struct method *method, int64_t index,
		       uint32_t inlined_in);

void methods_free(struct methods *methods);
