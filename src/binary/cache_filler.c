#include "binary/cache_filler.h"

#include "base/file.h"
#include "binary/buildid_cache.h"
#include "binary/locate.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/sendfile.h>
#include <unistd.h>

struct entry {
	const char *name; /* of the folder under the root */
	const char *part;
	struct build_id id;
	int fd; /* -1 for the running kernel's symbols */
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
	struct error error; /* the thread's, until it ends */
};

static bool copy_contents(const struct entry *entry, int to)
{
	if (entry->fd >= 0) {
		off_t offset = 0;
		ssize_t size;

		while ((size = sendfile(to, entry->fd, &offset, INT32_MAX)) > 0)
			;
		return size == 0;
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
	struct stat source = { .st_mode = 0600 };

	if (entry->fd >= 0)
		fstat(entry->fd, &source);

	int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, source.st_mode & 0755);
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
	struct stat ours;
	bool cached = entry->fd < 0 && access(path, R_OK) == 0;

	/* A smaller file of the same build is a stripped one. */
	if (file && fstat(entry->fd, &ours) == 0)
		cached = build_id_equals(&file->build_id, &entry->id) &&
			 file->status.st_size >= ours.st_size;
	elf_file_close(file);
	free(path);
	return cached;
}

static bool store(const char *root, const struct entry *entry, struct arena *paths)
{
	struct build_id_text id = build_id_text(&entry->id);
	const char *folder = arena_format(paths, "%s/%s/%s", root, entry->name, id.hex);
	const char *index = arena_format(paths, "%s/.build-id/%.2s", root, id.hex);
	const char *draft = arena_format(paths, "%s/.draft-%d", folder, getpid());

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

static void *fill(void *argument)
{
	struct cache_filler *filler = argument;

	for (struct entry entry; wait_for_entry(filler, &entry);) {
		struct arena paths = { 0 };

		if (!is_cached(filler->root, &entry) && !store(filler->root, &entry, &paths) &&
		    !*filler->error.message)
			error_set(&filler->error, "cannot keep copies of the binaries in %s: %s",
				  filler->root, strerror(errno));
		arena_free(&paths);
	}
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
	struct entry entry = { buildid_cache_name(binary), "kallsyms", binary->build_id, -1,
			       false };

	if (binary_has_file_offsets(binary)) {
		const struct elf_file *code = locate_part(binary, PART_CODE);

		if (!code || elf_file_was_overwritten(code))
			return;
		entry.fd = code->fd;
		entry.is_packaged = path_is_packaged(code->path);
		entry.part = binary->kind == BINARY_FILE ? "elf" : "vdso";
	} else if (binary->kind != BINARY_KERNEL || !binary->origin.file_offset) {
		return;
	}
	if (!entry.id.size)
		return;
	pthread_mutex_lock(&filler->lock);
	array_push(&filler->queue, entry);
	pthread_cond_signal(&filler->changed);
	pthread_mutex_unlock(&filler->lock);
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
