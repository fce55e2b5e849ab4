/* A recording that is a folder, as `perf record --threads` and `--kcore` make. Its file `data` is
 * an ordinary recording, and `data.0`, `data.1`... hold nothing but more records. */
#pragma once

#include "perfdata/read/source.h"

struct sources {
	struct source *items;
	size_t count, capacity;
};

/* Takes over `fd`, which is a recording's file, pipe or folder, and adds a source for each of its
 * files. `kallsyms` gets the folder's copy of that, if there is one. */
bool folder_open_sources(int fd, struct sources *sources, struct buffer *kallsyms,
			 struct error *error);
