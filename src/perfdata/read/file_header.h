/* The start of a recording and, in a file, the tables that it points to. */
#pragma once

#include "perfdata/read/input.h"
#include "perfdata/recording.h"

enum file_state {
	FILE_WHOLE,
	FILE_UNFINISHED, /* its recorder never closed it */
	FILE_CUT_IN_DATA,
	FILE_CUT_IN_FEATURES,
};

struct file_layout {
	bool is_pipe;
	bool swapped;
	bool has_narrow_feature_set; /* in words of 32 bits; told only in a big-endian file */
	bool has_more_files; /* in its folder */
	struct file_section data;
	enum file_state state;
};

/* Reads a file's events and features into `recording`, and narrows `input` to the records. */
bool file_header_read(struct input *input, struct file_layout *layout, struct recording *recording,
		      struct error *error);
