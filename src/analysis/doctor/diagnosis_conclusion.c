#include "analysis/doctor/diagnosis_conclusion.h"

struct finding *conclusion_charge(struct conclusion *conclusion, const struct wording *wording,
				  uint64_t samples)
{
	array_for_each (finding, &conclusion->findings.all) {
		if (finding->id == wording->id) {
			finding->samples += samples;
			return finding;
		}
	}
	return findings_add(&conclusion->findings,
			    (struct finding){ .id = wording->id,
					      .samples = samples,
					      .out_of = conclusion->diagnosis->samples,
					      .fault = wording->fault,
					      .remedy = wording->remedy });
}
