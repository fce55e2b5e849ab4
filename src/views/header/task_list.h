/* `report --tasks` and `--mmaps`. */
#pragma once

#include "session/session.h"

#include <stdio.h>

/* Reads the session to its end. The mappings are those of code, as each process last had them. */
bool task_list_print(FILE *out, struct session *session, bool with_mappings, struct error *error);
