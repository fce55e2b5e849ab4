/* What processes map that is not code. These are in no catalog: they have only names and an origin.
 */
#pragma once

#include "base/interner.h"
#include "binary/binary.h"

/* All zeroes is an empty one. */
struct data_files {
	struct interner keys; /* numbered like `all` */
	ARRAY(struct binary *) all;
};

/* Its names are kept in `texts`. */
struct binary *data_files_find(struct data_files *files, const struct mapped_file *file,
			       struct interner *texts);

void data_files_free(struct data_files *files);
