/* Chooses the files that name and unwind a recording's binaries, and their places in an archive.
 * No name leads outside the folder that it is unpacked in, whatever the recording's paths are. */
#pragma once

#include "base/progress.h"
#include "binary/archive/archive_writer.h"
#include "binary/catalog/catalog.h"

struct archive_request {
	struct catalog *catalog;
	const bool *is_needed; /* for each of its binaries */
	const char *own_folder; /* from archive_layout_folder */
	const struct notices *notices; /* gets a line for each thing that is left out */
	struct progress *progress;
};

struct archive_totals {
	size_t added, left_out;
};

struct archive_totals archive_contents_write(struct archive_writer *writer,
					     const struct archive_request *request);
