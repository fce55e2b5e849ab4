/* What the user is told once a recording has been read. */
#include "base/statistics.h"
#include "session/session.h"

#include <inttypes.h>

enum { MOST_PROBLEMS_TOLD = 5 };

void session_tell_losses(const struct session *session)
{
	const struct reader_totals *totals = reader_totals(session->reader);
	uint64_t lost = reader_lost_samples(session->reader);

	if (lost)
		notify(session->notices,
		       "%" PRIu64 " samples (%.1f%%) were lost while recording\n"
		       "  Record with a lower frequency (-F) or, if the rings were full, larger ones (-m).",
		       lost, percent_of(lost, lost + totals->records_by_type[PERF_RECORD_SAMPLE]));
	session_tell_missing_names(session);
}

void session_tell_missing_names(const struct session *session)
{
	uint64_t lost = reader_lost_sideband(session->reader);
	const char *previous = NULL;
	size_t problems = 0;

	itrace_tell_gaps(session->itrace, session->notices);
	if (lost)
		notify(session->notices,
		       "%" PRIu64 " records of mappings and tasks were lost while recording\n"
		       "  Samples that cannot be placed have no names.",
		       lost);
	array_for_each (binary, &session->catalog->binaries) {
		const char *problem = (*binary)->problem;

		/* The kernel and its modules share theirs. */
		if (!problem || problem == previous)
			continue;
		if (problems++ < MOST_PROBLEMS_TOLD)
			notify(session->notices, "names are missing: %s", problem);
		previous = problem;
	}
	if (problems > MOST_PROBLEMS_TOLD)
		notify(session->notices,
		       "names are missing in %zu more binaries\n"
		       "  Give a copy of the recorded machine's files with --symfs.",
		       problems - MOST_PROBLEMS_TOLD);
}
