/* What this machine lets this user record, found by asking the kernel for each thing. */
#pragma once

#include "base/arena.h"
#include "base/array.h"

struct ability {
	const char *id; /* names the lack of it */
	const char *title;
	const char *detail; /* how much of it there is, or NULL */
	const char *obstacle, *remedy; /* NULL if it is there */
};

struct abilities {
	ARRAY(struct ability) all;
	struct arena text;
};

/* If nothing at all can be recorded, the list has only the entry that says so. */
struct abilities abilities_probe(void);
void abilities_free(struct abilities *abilities);
