#include "binary/archive/cache_filler.h"

#include "base/file.h"
#include "binary/files/buildid_cache.h"
#include "binary/files/locate.h"
#include "binary/symbols/kallsyms.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/sendfile.h>
#include <unistd.h>

struct entry {
	char *name; /* of the folder under the root */
	const char *part;
	struct build_id id;
	int fd; /* -1 for the running kernel's symbols */
	struct stat status; /* when that was opened */
	bool is_packaged;
};

struct cache_filler {
	const char *root;
	pthread_t thread;
	bool started;
	pthread_mutex_t lock;
	pthread_cond_t changed;
	ARRAY(struct entry) queue;
	bool closing;
	struct error error;
};

static bool was_overwritten(const struct entry *entry)
{
	struct stat now;

	errno = ESTALE;
	return fstat(entry->fd, &now) != 0 || now.st_size != entry->status.st_size ||
	       now.st_mtim.tv_sec != entry->status.st_mtim.tv_sec ||
	       now.st_mtim.tv_nsec != entry->status.st_mtim.tv_nsec;
}

static bool copy_contents(const struct entry *entry, int to)
{
	if (entry->fd >= 0) {
		off_t offset = 0;
		ssize_t size;

		while ((size = sendfile(to, entry->fd, &offset, INT32_MAX)) > 0)
			;
		return size == 0 && !was_overwritten(entry);
	}

	struct buffer symbols = { 0 };
	bool copied = file_read("/proc/kallsyms", &symbols) &&
		      file_write_all(to, symbols.items, symbols.count);

	array_free(&symbols);
	return copied;
}

static bool link_packaged_file(const struct entry *entry, const char *path)
{
	char source[32];

	snprintf(source, sizeof source, "/proc/self/fd/%d", entry->fd);
	return entry->is_packaged &&
	       linkat(AT_FDCWD, source, AT_FDCWD, path, AT_SYMLINK_FOLLOW) == 0;
}

static bool write_copy(const struct entry *entry, const char *path)
{
	/* Kernel addresses are for those who could read them. */
	mode_t mode = entry->fd < 0 ? 0600 : entry->status.st_mode & 0755;
	int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
	bool written = fd >= 0 && copy_contents(entry, fd);

	file_close(fd);
	return written;
}

/* Others may be reading the cache, so a file gets its name only when it is whole. */
static bool publish(bool made, const char *draft, const char *path)
{
	bool published = made && rename(draft, path) == 0;
	int cause = errno;

	unlink(draft);
	errno = cause;
	return published;
}

static bool is_cached(const char *root, const struct entry *entry)
{
	char *path = buildid_cache_path(root, &entry->id, entry->part);
	struct elf_file *file = entry->fd < 0 ? NULL : elf_file_open(path, ELF_COPIED);
	bool cached = entry->fd < 0 && kallsyms_copy_looks_whole(path);

	/* A smaller file of the same build is a stripped one. */
	if (file)
		cached = (!file->build_id.size || build_id_equals(&file->build_id, &entry->id)) &&
			 file->status.st_size >= entry->status.st_size;
	elf_file_close(file);
	free(path);
	return cached;
}

static bool store(const char *root, const struct entry *entry, struct arena *paths)
{
	struct build_id_text id = build_id_text(&entry->id);
	const char *folder = arena_format(paths, "%s/%s/%s", root, entry->name, id.hex);
	const char *index = arena_format(paths, "%s/.build-id/%.2s", root, id.hex);
	const char *draft = arena_format(paths, "%s/.draft-%d", folder, gettid());

	if (!file_make_folders(folder) || !file_make_folders(index))
		return false;
	if (!publish(link_packaged_file(entry, draft) || write_copy(entry, draft), draft,
		     arena_format(paths, "%s/%s", folder, entry->part)))
		return false;
	return publish(symlink(arena_format(paths, "../../%s/%s", entry->name, id.hex), draft) == 0,
		       draft, arena_format(paths, "%s/%s", index, id.hex + 2));
}

static bool wait_for_entry(struct cache_filler *filler, struct entry *entry)
{
	pthread_mutex_lock(&filler->lock);
	while (!filler->queue.count && !filler->closing)
		pthread_cond_wait(&filler->changed, &filler->lock);

	bool found = filler->queue.count;

	if (found)
		*entry = filler->queue.items[--filler->queue.count];
	pthread_mutex_unlock(&filler->lock);
	return found;
}

/* Takes over what the entry has. */
static void take(struct cache_filler *filler, const struct entry *entry)
{
	struct arena paths = { 0 };
	int cause =
		is_cached(filler->root, entry) || store(filler->root, entry, &paths) ? 0 : errno;

	pthread_mutex_lock(&filler->lock);
	if (cause && cause != ESTALE && !*filler->error.message)
		error_set(&filler->error, "cannot keep copies of the binaries in %s: %s",
			  filler->root, strerror(cause));
	pthread_mutex_unlock(&filler->lock);
	arena_free(&paths);
	file_close(entry->fd);
	free(entry->name);
}

static void *fill(void *filler)
{
	for (struct entry entry; wait_for_entry(filler, &entry);)
		take(filler, &entry);
	return NULL;
}

struct cache_filler *cache_filler_new(const char *root)
{
	struct cache_filler *filler = allocate_zeroed(1, sizeof *filler);

	filler->root = root;
	pthread_mutex_init(&filler->lock, NULL);
	pthread_cond_init(&filler->changed, NULL);
	filler->started = pthread_create(&filler->thread, NULL, fill, filler) == 0;
	return filler;
}

void cache_filler_add(struct cache_filler *filler, struct binary *binary)
{
	const struct elf_file *code =
		binary_has_file_offsets(binary) ? locate_part(binary, PART_CODE) : NULL;
	struct entry entry = { .part = "kallsyms", .id = buildid_cache_id(binary), .fd = -1 };

	if (!entry.id.size || (code ? elf_file_was_overwritten(code)
				    : binary->kind != BINARY_KERNEL || !binary->origin.file_offset))
		return;
	if (code) {
		entry.fd = elf_file_reopen(code);
		if (entry.fd < 0 || fstat(entry.fd, &entry.status) != 0)
			return;
		entry.is_packaged = path_is_packaged(code->path);
		entry.part = binary->kind == BINARY_FILE ? "elf" : "vdso";
	}
	entry.name = copy_string(buildid_cache_name(binary));
	if (code && file_descriptors_are_scarce(entry.fd)) {
		take(filler, &entry);
		return;
	}
	pthread_mutex_lock(&filler->lock);
	array_push(&filler->queue, entry);
	pthread_cond_signal(&filler->changed);
	pthread_mutex_unlock(&filler->lock);
}

void cache_filler_add_file(struct cache_filler *filler, const struct elf_file *file,
			   const char *path)
{
	take(filler, &(struct entry){ .name = copy_string(buildid_cache_name_of(path)),
				      .part = "elf",
				      .id = file->build_id,
				      .fd = elf_file_reopen(file),
				      .status = file->status,
				      .is_packaged = path_is_packaged(file->path) });
}

bool cache_filler_finish(struct cache_filler *filler, struct error *error)
{
	pthread_mutex_lock(&filler->lock);
	filler->closing = true;
	pthread_cond_signal(&filler->changed);
	pthread_mutex_unlock(&filler->lock);
	if (filler->started)
		pthread_join(filler->thread, NULL);
	else
		fill(filler);
	*error = filler->error;
	pthread_mutex_destroy(&filler->lock);
	pthread_cond_destroy(&filler->changed);
	array_free(&filler->queue);
	free(filler);
	return !*error->message;
}
