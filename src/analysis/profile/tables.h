/* Divides a profile's rows into tables: one for each event, or for each group of events. */
#pragma once

#include "analysis/profile/profile.h"

/* The rows are sorted by event, and then as shown. */
void tables_build(struct profile *profile, const struct recording *recording);
