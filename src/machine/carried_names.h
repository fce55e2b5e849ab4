/* Names that a recording carries itself, for binaries whose own files are not to be had.
 * All zeroes knows of none. */
#pragma once

#include "base/interner.h"
#include "binary/names.h"
#include "perfdata/recording.h"

struct carried_source {
	const struct symbol_list *list; /* or NULL */
	bool is_one_function; /* named like the binary */
	struct arena arena;
};

struct carried_names {
	struct interner paths;
	ARRAY(struct symbol_list) lists; /* numbered like `paths` */
	ARRAY(struct carried_source) by_binary;
	bool keep_mangled;
};

/* Takes the lists that the recording has by now. It must outlast `names`. */
void carried_names_start(struct carried_names *names, const struct recording *recording,
			 bool keep_mangled);

/* The list for a mapping's path, or NULL. */
const struct symbol_list *carried_names_list(const struct carried_names *names, const char *path);

/* Where to say what names a binary. It lasts until the next call. */
struct carried_source *carried_names_source(struct carried_names *names,
					    const struct binary *binary);

static inline bool carried_names_cover(const struct carried_names *names,
				       const struct binary *binary)
{
	return binary->id < names->by_binary.count &&
	       (names->by_binary.items[binary->id].list ||
		names->by_binary.items[binary->id].is_one_function);
}

/* The name is NULL if there is none. */
struct symbol_place carried_symbols_at(const struct carried_names *names,
				       const struct binary *binary, uint64_t offset);

/* Empty if there is no name. Like names_describe, it can work on different binaries at once. */
struct frame_list carried_names_describe(struct carried_names *names, const struct binary *binary,
					 uint64_t offset);

void carried_names_free(struct carried_names *names);
