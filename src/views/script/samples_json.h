/* `data convert --to-json`: the header and each sample, with perf's keys. */
#pragma once

#include "session/session.h"

/* Reads the session to its end, and writes to `fd` as it goes. */
bool samples_json_write(int fd, struct session *session, uint64_t *count, struct error *error);
