/* The code objects that notes have described, in all processes, by their ids. */
#pragma once

#include "runtime/python/python_scopes.h"

/* A process, as far as reading its objects goes. */
struct python_reader {
	pid_t pid;
	unsigned minor_version;
	const struct python_layout *layout;
	struct python_scopes *scopes; /* NULL if code objects have qualified names */
};

/* Takes lasting notes of any kind. */
void python_codes_learn(struct runtime_context *context, struct cursor notes);

/* 0 for a frame that Python itself does not show, and PLACE_CUT if the code is not known. */
uint32_t python_codes_place(struct runtime_context *context, const struct python_reader *reader,
			    uint64_t id, int64_t instruction);

void python_codes_free(struct python_codes *codes);
