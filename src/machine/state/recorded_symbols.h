/* Names that a recording carries itself, for binaries whose own files are not to be had.
 * All zeroes knows of none. */
#pragma once

#include "base/interner.h"
#include "binary/symbols/symbolize.h"
#include "perfdata/recording.h"

struct carried_source {
	const struct symbol_list *list; /* or NULL */
	bool is_one_function; /* named like the binary */
	struct arena arena;
};

struct recorded_symbols {
	struct interner paths;
	ARRAY(struct symbol_list) lists; /* numbered like `paths` */
	ARRAY(struct carried_source) by_binary;
	bool keep_mangled;
};

/* Takes the lists that the recording has by now. It must outlast `names`. */
void recorded_symbols_start(struct recorded_symbols *names, const struct recording *recording,
			    bool keep_mangled);

/* The list for a mapping's path, or NULL. */
const struct symbol_list *recorded_symbols_list(const struct recorded_symbols *names,
						const char *path);

/* Where to say what names a binary. It lasts until the next call. */
struct carried_source *recorded_symbols_source(struct recorded_symbols *names,
					       const struct binary *binary);

static inline bool recorded_symbols_cover(const struct recorded_symbols *names,
					  const struct binary *binary)
{
	return binary->id < names->by_binary.count &&
	       (names->by_binary.items[binary->id].list ||
		names->by_binary.items[binary->id].is_one_function);
}

/* The name is NULL if there is none. */
struct symbol_place carried_symbols_at(const struct recorded_symbols *names,
				       const struct binary *binary, uint64_t offset);

/* Empty if there is no name. Like symbolize, it can work on different binaries at once. */
struct frame_list recorded_symbols_describe(struct recorded_symbols *names,
					    const struct binary *binary, uint64_t offset);

void recorded_symbols_free(struct recorded_symbols *names);
