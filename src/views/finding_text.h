/* Findings, for people and for programs. */
#pragma once

#include "base/error.h"
#include "profile/finding.h"

#include <stdio.h>

void finding_text_print(FILE *out, const struct finding *finding);

/* Fails if this build has no JSON. */
bool findings_json_is_available(struct error *error);
/* {"findings": [{"id", "samples", "message", "remedy"}]} */
void findings_json_print(FILE *out, const struct findings *findings);
