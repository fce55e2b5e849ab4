/* What the binaries of one catalog share: where to look for files, and what has been found. */
#pragma once

#include "base/error.h"
#include "base/interner.h"
#include "binary/binary.h"
#include "binary/files/identity.h"

#include <pthread.h>

/* A build id tells the server what is being run, so the user's own programs are not asked for. */
enum debuginfod_scope { DEBUGINFOD_FOR_THE_SYSTEM, DEBUGINFOD_FOR_ALL, DEBUGINFOD_FOR_NONE };

/* Paths may be NULL, and must outlast the catalog. */
struct catalog_settings {
	const char *symfs;
	const char *buildid_dir;
	const char *kallsyms;
	const char *vmlinux;
	const struct notices *notices; /* any thread may use them */
	enum debuginfod_scope debuginfod;
	bool symfs_is_flat, ignores_vmlinux;
	bool has_kcore; /* the recording has its own, beside `kallsyms` */
	bool keep_mangled;
	bool live; /* the processes are running now, on this machine */
	bool same_kernel_release; /* as the one that plumb runs on */
	bool may_be_this_kernel; /* the recording does not say */
	struct timespec recorded_by; /* when the recording was complete, or 0 if not known */
};

struct catalog {
	struct catalog_settings settings;
	ARRAY(struct binary *) binaries;
	uint64_t searches; /* so far, for the file of a running process */

	/* For binary/ only. */
	struct interner keys;
	ARRAY(struct binary *) by_key; /* NULL for one that is forgotten */
	ARRAY(struct binary *) forgotten; /* whose ids can be used again */
	struct identities identities;
	size_t copied_bytes;
	size_t unused_count; /* of the binaries that the latest sweep has kept */
	_Atomic bool debuginfod_is_silent;
	pthread_mutex_t kallsyms_lock;
	struct kallsyms *kallsyms;
};
