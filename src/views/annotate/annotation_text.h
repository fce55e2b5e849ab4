/* An annotation as lines of text, for `annotate --stdio` and for the browser. */
#pragma once

#include "analysis/annotate/annotation.h"
#include "views/annotate/source_files.h"

#include <stdio.h>

enum annotation_value { SHOW_PERCENT, SHOW_SAMPLES, SHOW_PERIOD };

struct annotation_layout {
	enum annotation_value value;
	bool is_global,
		counts_hits; /* shares are of all samples; and by their number, not their periods */
	bool hides_source, shows_bytes, is_intel;
	bool is_compact; /* with addresses only where jumps lead */
	bool lists_lines, shows_full_paths; /* ahead of the instructions */
	bool has_colours;
	const char *source_prefix; /* see struct source_files */
	uint64_t stripped_folders;
};

enum line_kind { LINE_INSTRUCTION, LINE_SOURCE, LINE_ORIGIN };

struct annotation_line {
	enum line_kind kind;
	size_t instruction; /* the one that it is, or comes before */
	const char *text;
};

/* All zeroes is an empty list. */
struct annotation_lines {
	ARRAY(struct annotation_line) all;
	struct arena texts;
};

void annotation_lines_make(struct annotation_lines *lines, const struct annotation *annotation,
			   struct source_files *sources, const struct annotation_layout *layout);
void annotation_lines_free(struct annotation_lines *lines);

/* The columns ahead of a line's text, and their titles. They are equally wide. */
void annotation_add_numbers(struct buffer *out, const struct annotation *annotation,
			    const struct annotation_line *line,
			    const struct annotation_layout *layout);
void annotation_add_titles(struct buffer *out, const struct annotation *annotation,
			   enum annotation_value value);

/* What the columns mean, a line each. */
extern const char annotation_legend[], annotation_legend_of_cycles[];

void annotation_text_print(FILE *out, const struct annotation *annotation, const char *event,
			   struct source_files *sources, const struct annotation_layout *layout);
