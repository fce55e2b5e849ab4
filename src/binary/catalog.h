/* All the binaries of one recording, each once however often it is mapped, and where to look for
 * their files. */
#pragma once

#include "base/error.h"
#include "base/interner.h"
#include "binary/binary.h"

#include <pthread.h>

/* Paths may be NULL, and must outlast the catalog. */
struct catalog_settings {
	const char *symfs;
	const char *buildid_dir;
	const char *kallsyms;
	const char *vmlinux;
	bool keep_mangled;
	bool live; /* the processes are running now, on this machine */
	bool same_kernel_release; /* as the one that plumb runs on */
	struct timespec recorded_by; /* when the recording was complete, or 0 if not known */
};

struct catalog {
	struct catalog_settings settings;
	ARRAY(struct binary *) binaries;
	bool has_generated_code;

	/* For this folder only. */
	struct interner keys;
	pthread_mutex_t kallsyms_lock;
	struct kallsyms *kallsyms;
};

/* Fails if a path that the user gave leads nowhere. */
bool catalog_check_settings(const struct catalog_settings *search, struct error *error);

struct catalog *catalog_new(const struct catalog_settings *settings);

/* The binary that `mapping` maps, or NULL if that is not code. In a live catalog this opens the
 * file at once, while it can still be found, and sets the binary's build id from it. */
struct binary *catalog_find(struct catalog *catalog, const struct mapped_file *mapping);

/* The binary of one function that the kernel has generated, named after it. */
struct binary *catalog_find_kernel_code(struct catalog *catalog, const struct mapped_file *mapping);

void catalog_free(struct catalog *catalog);
