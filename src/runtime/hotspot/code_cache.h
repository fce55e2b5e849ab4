/* Finds the blob of generated code at an address, and keeps a copy of it. */
#pragma once

#include "runtime/hotspot/vm_layout.h"

struct blob {
	struct memory_span copy; /* of all of it, header first; but empty for a stub */
	uint64_t end;
	uint64_t code; /* where the instructions start */
	uint64_t frame_complete; /* from there on it has its frame; 0 if it does not say */
	uint64_t frame_size; /* with the return address; 0 if it does not say */
	uint64_t name; /* the address of that text */
	bool is_adapter; /* between the interpreter's way of passing arguments and the compilers' */

	/* Only for a compiled method. */
	uint64_t method;
	uint64_t stubs; /* where those start that it calls through */
	uint64_t deopt_handlers[2], original_pc_offset;
	struct cursor pcs, scopes, metadata;
	bool is_entered_midway; /* from the interpreter, in a loop */

	/* This file's own. */
	uint32_t compile_id;
	uint64_t era, age; /* in which it was last seen to be there; 0 once it is gone */
	struct buffer parts[3];
};

/* Set `jvm` and `layout`, and leave the rest as zeroes. */
struct code_cache {
	struct runtime *jvm;
	const struct vm_layout *layout;

	ARRAY(struct code_heap) heaps;
	struct map by_segment, by_start;
	ARRAY(struct blob *) blobs;
	size_t bytes;
};

/* Fails if the JVM has not made it yet. */
bool code_cache_open(struct code_cache *cache);

bool code_cache_holds(const struct code_cache *cache, uint64_t address);

/* NULL if there is none. `number` gets one that no other blob has had since all were forgotten. */
const struct blob *code_cache_find(struct code_cache *cache, uint64_t address,
				   enum freshness freshness, uint32_t *number);

/* Whether the copies take so much memory that it is time to forget them. */
bool code_cache_is_crowded(const struct code_cache *cache);

/* Has each looked at again when it is next needed. */
void code_cache_doubt_all(struct code_cache *cache);

void code_cache_forget(struct code_cache *cache);
void code_cache_free(struct code_cache *cache);
