/* An output file. It is written under another name until it is published, so a command that fails
 * leaves the earlier file whole. Devices, pipes and files that cannot be replaced are written in
 * place. Another user's link is replaced, and never written through. */
#pragma once

#include "base/error.h"

#include <sys/types.h>

struct draft_settings {
	const char *path; /* must outlast the draft */
	bool is_private; /* else it gets the mode of the file that it replaces, or the usual one */
	bool keeps_old; /* the file that it replaces gets ".old" added to its name */
	bool replaces_folder; /* which it then keeps in the same way */
	bool appends; /* which is done in place */
};

struct draft {
	int fd;
	struct draft_settings settings;
	int folder;
	char *name; /* in the folder; NULL if it is not open */
	char *draft_name; /* NULL once it is in its place */
};

/* Close it even if this fails. */
bool draft_open(struct draft *draft, struct draft_settings settings, struct error *error);

/* Gives it its name, unless it has it. It can still be written to. */
bool draft_publish(struct draft *draft, struct error *error);

/* Removes it, unless it has been published. Accepts all zeroes. */
void draft_close(struct draft *draft);
