#include "base/cache.h"

#include "base/cursor.h"
#include "base/file.h"
#include "base/text.h"

#include <dirent.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

/* Each entry counts as at least this, which bounds their number too. */
enum { SMALLEST_CHARGE = 64 << 10 };

/* Under sudo the home can be another's, whose entries are not to be trusted or added to. */
static bool is_own_folder(const char *path)
{
	struct stat status;

	return stat(path, &status) == 0 && S_ISDIR(status.st_mode) && status.st_uid == geteuid();
}

/* Only in a folder that is the user's, or like /tmp is everybody's. */
static bool make_own_folder(const char *path)
{
	char *parent = format_string("%.*s", (int)(text_base_name(path) - path - 1), path);
	struct stat status;

	if (access(path, F_OK) != 0 && *parent &&
	    (make_own_folder(parent) || (!stat(parent, &status) && (status.st_mode & S_IWOTH))))
		mkdir(path, 0700);
	free(parent);
	return is_own_folder(path);
}

static char *folder_path(void)
{
	const char *root = getenv("XDG_CACHE_HOME"), *home = getenv("HOME");

	if (root && *root == '/')
		return format_string("%s/plumb", root);
	return home && *home == '/' ? format_string("%s/.cache/plumb", home) : NULL;
}

char *cache_make_folder(void)
{
	char *folder = folder_path();

	if (folder && make_own_folder(folder))
		return folder;
	free(folder);
	return NULL;
}

void cache_key_add_file(struct buffer *key, const struct stat *status)
{
	const uint64_t identity[] = { status->st_ino, (uint64_t)status->st_size,
				      (uint64_t)status->st_ctim.tv_sec,
				      (uint64_t)status->st_ctim.tv_nsec };

	buffer_add(key, identity, sizeof identity);
}

static char *entry_path(const char *folder, const struct buffer *key)
{
	return format_string("%s/%016" PRIx64, folder, XXH3_64bits(key->items, key->count));
}

/* It ends each entry. The key is part of it, so one under a wrong name does not pass either. */
static uint64_t checksum(const struct buffer *key, const void *contents, size_t size)
{
	return XXH3_64bits_withSeed(contents, size,
				    XXH3_64bits_withSeed(key->items, key->count, 1));
}

static bool read_entry(int fd, const struct buffer *key, struct buffer *contents)
{
	struct stat status;

	if (fstat(fd, &status) != 0 || status.st_size > LARGEST_CACHE_ENTRY ||
	    !file_read_rest(fd, contents) || contents->count < sizeof(uint64_t))
		return false;
	contents->count -= sizeof(uint64_t);
	return load_u64(contents->items + contents->count, false) ==
	       checksum(key, contents->items, contents->count);
}

void cache_load(const struct buffer *key, struct buffer *contents)
{
	char *folder = folder_path();
	char *path = folder && is_own_folder(folder) ? entry_path(folder, key) : NULL;
	int fd = path ? file_open_regular(path) : -1;

	if (fd >= 0 && read_entry(fd, key, contents))
		futimens(fd, NULL);
	else
		contents->count = 0;
	file_close(fd);
	free(path);
	free(folder);
}

struct entry {
	struct timespec used;
	uint64_t charge;
	const char *name;
};

static int latest_first(const void *left, const void *right)
{
	const struct timespec *a = &((const struct entry *)left)->used;
	const struct timespec *b = &((const struct entry *)right)->used;

	return a->tv_sec != b->tv_sec ? COMPARE(b->tv_sec, a->tv_sec)
				      : COMPARE(b->tv_nsec, a->tv_nsec);
}

/* What a killed run left half written ages like the rest. */
static void trim(DIR *folder)
{
	ARRAY(struct entry) entries = { 0 };
	struct arena names = { 0 };
	uint64_t total = 0;
	struct stat status;

	for (const struct dirent *file; (file = readdir(folder));)
		if (!fstatat(dirfd(folder), file->d_name, &status, 0) && S_ISREG(status.st_mode))
			array_push(&entries,
				   (struct entry){ status.st_mtim,
						   status.st_size > SMALLEST_CHARGE
							   ? (uint64_t)status.st_size
							   : SMALLEST_CHARGE,
						   arena_copy_string(&names, file->d_name) });
	array_sort(&entries, latest_first);
	array_for_each (entry, &entries)
		if (total + entry->charge > CACHE_SIZE)
			unlinkat(dirfd(folder), entry->name, 0);
		else
			total += entry->charge;
	array_free(&entries);
	arena_free(&names);
}

/* It gets its name only when it is whole, so others see the old entry or the new. */
static void write_entry(const char *path, const struct buffer *key, const struct buffer *contents)
{
	uint64_t sum = checksum(key, contents->items, contents->count);
	char *draft = format_string("%s.XXXXXX", path);
	int fd = mkostemp(draft, O_CLOEXEC);

	if (fd >= 0 && !(file_write_all(fd, contents->items, contents->count) &&
			 file_write_all(fd, &sum, sizeof sum) && rename(draft, path) == 0))
		unlink(draft);
	file_close(fd);
	free(draft);
}

void cache_store(const struct buffer *key, const struct buffer *contents)
{
	char *folder = folder_path();
	bool fits = contents->count + sizeof(uint64_t) <= LARGEST_CACHE_ENTRY;
	DIR *listing = fits && folder && make_own_folder(folder) ? opendir(folder) : NULL;

	if (listing) {
		char *path = entry_path(folder, key);

		write_entry(path, key, contents);
		trim(listing);
		closedir(listing);
		free(path);
	}
	free(folder);
}
