/* All the binaries of one recording, each once however often it is mapped, and where to look for
 * their files. */
#pragma once

#include "base/error.h"
#include "base/interner.h"
#include "binary/debuginfod.h"
#include "binary/identity.h"

#include <pthread.h>

/* Paths may be NULL, and must outlast the catalog. */
struct catalog_settings {
	const char *symfs;
	const char *buildid_dir;
	const char *kallsyms;
	const char *vmlinux;
	const struct notices *notices; /* any thread may use them */
	enum debuginfod_scope debuginfod;
	bool keep_mangled;
	bool live; /* the processes are running now, on this machine */
	bool same_kernel_release; /* as the one that plumb runs on */
	bool may_be_this_kernel; /* the recording does not say */
	struct timespec recorded_by; /* when the recording was complete, or 0 if not known */
};

struct catalog {
	struct catalog_settings settings;
	ARRAY(struct binary *) binaries;

	/* For this folder only. */
	struct interner keys;
	ARRAY(struct binary *) by_key; /* NULL for one that is forgotten */
	ARRAY(struct binary *) forgotten; /* whose ids can be used again */
	struct identities identities;
	size_t copied_bytes;
	_Atomic bool debuginfod_is_silent;
	pthread_mutex_t kallsyms_lock;
	struct kallsyms *kallsyms;
};

/* Fails if a path that the user gave leads nowhere. */
bool catalog_check_settings(const struct catalog_settings *search, struct error *error);

struct catalog *catalog_new(const struct catalog_settings *settings);

enum binary_kind catalog_kind_of(const struct mapped_file *mapping);

/* For a live catalog, as identities_fill_in. */
void catalog_identify(struct catalog *catalog, struct mapped_file *mapping, uint64_t mapped_at);

/* The binary that `mapping` maps, or NULL if that is not code. In a live catalog this opens the
 * file at once, while it can still be found. */
struct binary *catalog_find(struct catalog *catalog, const struct mapped_file *mapping);

/* The binary of one function that the kernel has generated, named after it. */
struct binary *catalog_find_kernel_code(struct catalog *catalog, const struct mapped_file *mapping);

/* Its files are looked for again if they are needed. */
void catalog_close_binary(struct binary *binary);
/* It stays in the catalog as a binary with no name, until another takes its place. */
void catalog_forget_binary(struct binary *binary);

void catalog_free(struct catalog *catalog);
