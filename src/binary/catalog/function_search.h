/* From a function's name to its code. */
#pragma once

#include "base/error.h"
#include "base/offset_list.h"

/* Appends the file offset of every function in a binary that has that name, as stored or as
 * reports show it. The symbols may be wherever reports would find them. */
bool function_search(const char *path, const char *name, struct offset_list *offsets,
		     struct error *error);
