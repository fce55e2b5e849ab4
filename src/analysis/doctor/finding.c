#include "analysis/doctor/finding.h"

#include "base/statistics.h"

#include <inttypes.h>
#include <string.h>

struct finding *findings_add(struct findings *findings, struct finding finding)
{
	array_push(&findings->all, finding);
	return array_last(&findings->all);
}

static int compare_findings(const void *left, const void *right)
{
	const struct finding *a = left, *b = right;

	return a->samples != b->samples ? COMPARE(b->samples, a->samples) : strcmp(a->id, b->id);
}

static int compare_parts(const void *left, const void *right)
{
	const struct finding_part *a = left, *b = right;

	return a->samples != b->samples ? COMPARE(b->samples, a->samples)
					: strcmp(a->text, b->text);
}

void findings_sort(struct findings *findings)
{
	array_sort(&findings->all, compare_findings);
	array_for_each (finding, &findings->all)
		array_sort(&finding->parts, compare_parts);
}

double finding_share(const struct finding *finding)
{
	return finding->weight > 0 ? 100 * finding->weight / (double)finding->out_of
				   : percent_of(finding->samples, finding->out_of);
}

const char *finding_headline(const struct finding *finding, struct arena *arena)
{
	if (!finding->out_of)
		return finding->fault;
	return arena_format(arena, "%" PRIu64 " of %" PRIu64 " samples (%.1f%%) %s",
			    finding->samples, finding->out_of, finding_share(finding),
			    finding->fault);
}

void findings_free(struct findings *findings)
{
	array_for_each (finding, &findings->all)
		array_free(&finding->parts);
	array_free(&findings->all);
	arena_free(&findings->text);
}
