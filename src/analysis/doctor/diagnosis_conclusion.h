/* What diagnosis_findings.c and diagnosis_names.c share. */
#pragma once

#include "analysis/doctor/diagnosis.h"

/* As in struct finding. */
struct wording {
	const char *id, *fault, *remedy;
};

struct conclusion {
	const struct diagnosis *diagnosis;
	struct session *session;
	struct findings findings;
};

/* The finding with that wording, which is added if it is new, with `samples` more. */
struct finding *conclusion_charge(struct conclusion *conclusion, const struct wording *wording,
				  uint64_t samples);

void conclusion_add_names(struct conclusion *conclusion);
