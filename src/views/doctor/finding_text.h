/* Findings, for people and for programs. */
#pragma once

#include "analysis/doctor/finding.h"

#include <stdio.h>

void finding_text_print(FILE *out, const struct finding *finding);

/* {"findings": [{"id", "samples", "message", "remedy"}]} */
void findings_json_print(FILE *out, const struct findings *findings);
