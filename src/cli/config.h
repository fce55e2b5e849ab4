/* perf's configuration files: /etc/perfconfig and ~/.perfconfig, or the one in $PERF_CONFIG. */
#pragma once

#include "base/arena.h"
#include "base/array.h"
#include "base/error.h"

enum config_scope { CONFIG_ALL, CONFIG_SYSTEM, CONFIG_USER };

struct config_entry {
	const char *key; /* as section.name, in lower case */
	const char *value; /* "true" if it has none */
	const char *path;
	size_t start, end; /* in the file, from its name to the end of its value */
};

/* All zeroes is an empty one. */
struct config {
	ARRAY(struct config_entry) entries;
	struct arena arena;
};

/* A file that is not there is empty. One of another user is left out, with a notice. */
bool config_read(struct config *config, enum config_scope scope, const struct notices *notices,
		 struct error *error);

/* The last entry for a key, or NULL. */
const struct config_entry *config_find(const struct config *config, const char *key);

/* Fails unless it is one of true, yes, on, 1, false, no, off and 0. */
bool config_to_bool(const char *value, bool *truth);

/* Changes one value in the user's file, or in the system's. All else in it stays as it is. */
bool config_write(enum config_scope scope, const char *key, const char *value, struct error *error);

void config_free(struct config *config);
