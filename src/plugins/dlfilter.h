/* `script --dlfilter`: runs a filter that was built for perf. */
#pragma once

#include "session/session.h"

struct dlfilter;

/* Both arguments must outlast it. */
struct dlfilter *dlfilter_load(const char *name, char **arguments, size_t argument_count,
			       struct error *error);

/* It becomes the session's last stage. */
bool dlfilter_start(struct dlfilter *filter, struct session *session, struct error *error);

/* Tells the filter that all is over, if it was started, and frees it. Accepts NULL. */
bool dlfilter_finish(struct dlfilter *filter, struct error *error);
