#include "agent/profile_folder.h"

#include "base/clock.h"
#include "base/draft.h"
#include "base/file.h"
#include "base/gzip.h"
#include "base/text.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

enum { LARGEST_PROFILE = 256 << 20 };

static bool parse_name(const char *name, struct stored_profile *profile)
{
	const char *rest = strptime(name, "%Y%m%dT%H%M%S.", &(struct tm){ 0 });
	char *end;

	if (!rest || strspn(rest, "0123456789") != 3 || !text_starts_with(rest + 3, "Z-") ||
	    strlen(name) >= sizeof profile->name)
		return false;
	profile->samples = strtoull(rest + strlen("000Z-"), &end, 10);
	memcpy(profile->name, name, strlen(name) + 1);
	return text_equals(end, ".pb.gz");
}

static int by_name(const void *left, const void *right)
{
	return strcmp(((const struct stored_profile *)left)->name,
		      ((const struct stored_profile *)right)->name);
}

static void take_in_profiles(struct profile_folder *folder)
{
	DIR *listing = opendir(folder->path);
	struct stored_profile profile;
	struct stat status;

	for (const struct dirent *entry; listing && (entry = readdir(listing));) {
		if (!parse_name(entry->d_name, &profile) ||
		    fstatat(folder->fd, profile.name, &status, AT_SYMLINK_NOFOLLOW) != 0 ||
		    !S_ISREG(status.st_mode))
			continue;
		folder->bytes += profile.size = (uint64_t)status.st_size;
		array_push(&folder->profiles, profile);
	}
	if (listing)
		closedir(listing);
	array_sort(&folder->profiles, by_name);
}

bool profile_folder_open(struct profile_folder *folder, const char *path, uint64_t most_bytes,
			 struct error *error)
{
	mode_t mask = umask(0077);
	bool exists = file_make_folders(path);
	struct stat status;

	umask(mask);
	*folder = (struct profile_folder){ copy_string(path), -1, most_bytes,
					   .lock = PTHREAD_MUTEX_INITIALIZER };
	if (!exists || (folder->fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC)) < 0 ||
	    faccessat(folder->fd, ".", W_OK, AT_EACCESS) != 0 || fstat(folder->fd, &status) != 0)
		return fail(error, "cannot keep profiles in %s: %s\n  Name another folder with -o.",
			    path, strerror(errno));
	if (flock(folder->fd, LOCK_EX | LOCK_NB) != 0)
		return fail(error, "another agent is using %s\n  Name another folder with -o.",
			    path);
	take_in_profiles(folder);
	return true;
}

static void remove_at(struct profile_folder *folder, size_t index)
{
	struct stored_profile *profile = &folder->profiles.items[index];

	unlinkat(folder->fd, profile->name, 0);
	folder->bytes -= profile->size;
	memmove(profile, profile + 1, (--folder->profiles.count - index) * sizeof *profile);
}

static void count_dropped(struct profile_folder *folder, uint64_t samples)
{
	folder->dropped.profiles++;
	folder->dropped.samples += samples;
}

static void make_room(struct profile_folder *folder, uint64_t size)
{
	size_t oldest = folder->profiles.count &&
			text_equals(folder->profiles.items->name, folder->borrowed);

	while (oldest < folder->profiles.count && folder->bytes + size > folder->most_bytes) {
		count_dropped(folder, folder->profiles.items[oldest].samples);
		remove_at(folder, oldest);
	}
}

static bool write_file(const struct profile_folder *folder, const char *name,
		       const struct buffer *contents, struct error *error)
{
	char *path = format_string("%s/%s", folder->path, name);
	struct draft draft = { 0 };
	bool written =
		draft_open(&draft, (struct draft_settings){ path, .is_private = true }, error) &&
		(file_write_all(draft.fd, contents->items, contents->count) ||
		 fail(error, "cannot write %s: %s", path, strerror(errno))) &&
		draft_publish(&draft, error);

	draft_close(&draft);
	free(path);
	return written;
}

bool profile_folder_add(struct profile_folder *folder, const struct buffer *pprof, uint64_t time,
			uint64_t samples, struct error *error)
{
	struct buffer packed = gzip_pack(pprof);
	struct stored_profile profile = { .samples = samples, .size = packed.count };
	time_t seconds = (time_t)(time / NS_PER_SECOND);
	size_t length = strftime(profile.name, sizeof profile.name, "%Y%m%dT%H%M%S",
				 gmtime_r(&seconds, &(struct tm){ 0 }));

	snprintf(profile.name + length, sizeof profile.name - length, ".%03uZ-%" PRIu64 ".pb.gz",
		 (unsigned)(time % NS_PER_SECOND / NS_PER_MS), samples);
	pthread_mutex_lock(&folder->lock);
	make_room(folder, profile.size);

	bool written = write_file(folder, profile.name, &packed, error);

	if (written) {
		array_push(&folder->profiles, profile);
		folder->bytes += profile.size;
	} else {
		count_dropped(folder, samples);
	}
	pthread_mutex_unlock(&folder->lock);
	array_free(&packed);
	return written;
}

bool profile_folder_borrow(struct profile_folder *folder, struct stored_profile *profile,
			   struct buffer *pprof)
{
	pthread_mutex_lock(&folder->lock);

	bool has_any = folder->profiles.count;

	if (has_any) {
		*profile = *folder->profiles.items;
		memcpy(folder->borrowed, profile->name, sizeof folder->borrowed);
	}
	pthread_mutex_unlock(&folder->lock);
	pprof->count = 0;
	if (has_any &&
	    !gzip_read(file_open_regular_at(folder->fd, profile->name), LARGEST_PROFILE, pprof))
		pprof->count = 0;
	return has_any;
}

void profile_folder_remove_borrowed(struct profile_folder *folder)
{
	pthread_mutex_lock(&folder->lock);
	remove_at(folder, 0);
	pthread_mutex_unlock(&folder->lock);
}

void profile_folder_count(struct profile_folder *folder, struct profile_count *kept,
			  struct profile_count *dropped)
{
	pthread_mutex_lock(&folder->lock);
	*kept = (struct profile_count){ .profiles = folder->profiles.count };
	array_for_each (profile, &folder->profiles)
		kept->samples += profile->samples;
	*dropped = folder->dropped;
	pthread_mutex_unlock(&folder->lock);
}

void profile_folder_close(struct profile_folder *folder)
{
	if (!folder->path)
		return;
	file_close(folder->fd);
	array_free(&folder->profiles);
	free(folder->path);
	folder->path = NULL;
}
