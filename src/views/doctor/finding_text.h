/* Findings, for people and for programs. */
#pragma once

#include "analysis/doctor/finding.h"
#include "views/text/json.h"

#include <stdio.h>

/* Indented, and folded at spaces, but not inside a command that the user may want to copy. */
void finding_text_add_paragraph(struct buffer *out, const char *text, size_t width);

void finding_text_print(FILE *out, const struct finding *finding);

/* "findings": [{"id", "samples", "message", "remedy"}] */
void findings_json_add(struct json *json, const struct findings *findings);
/* The same in an object of its own. */
void findings_json_print(FILE *out, const struct findings *findings);
