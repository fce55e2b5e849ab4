/* A folder of profiles that stays under a size, by dropping the oldest. Two threads may use it.
 *
 * Each is a gzipped pprof file, named TIME-SAMPLES.pb.gz. Other files are left alone. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"

#include <pthread.h>

struct stored_profile {
	char name[64];
	uint64_t samples, size;
};

struct profile_count {
	uint64_t profiles, samples;
};

struct profile_folder {
	char *path;
	int fd; /* which is locked against other agents */
	uint64_t most_bytes;

	pthread_mutex_t lock;
	ARRAY(struct stored_profile) profiles; /* the oldest first */
	uint64_t bytes;
	char borrowed[64]; /* the name of the one that is being sent */
	struct profile_count dropped; /* for lack of room */
};

/* Makes it if need be, and takes in the profiles that are there. Close it even if this fails. */
bool profile_folder_open(struct profile_folder *folder, const char *path, uint64_t most_bytes,
			 struct error *error);

/* `time` is in nanoseconds since 1970. One that cannot be written counts as dropped. */
bool profile_folder_add(struct profile_folder *folder, const struct buffer *pprof, uint64_t time,
			uint64_t samples, struct error *error);

/* Gives the oldest, which is not dropped until another is borrowed. `pprof` stays empty if its
 * file cannot be read. Fails if there is none. */
bool profile_folder_borrow(struct profile_folder *folder, struct stored_profile *profile,
			   struct buffer *pprof);

void profile_folder_remove_borrowed(struct profile_folder *folder);

void profile_folder_count(struct profile_folder *folder, struct profile_count *kept,
			  struct profile_count *dropped);

void profile_folder_close(struct profile_folder *folder);
