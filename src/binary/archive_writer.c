#include "binary/archive_writer.h"

#ifdef HAVE_LIBARCHIVE

#include "base/draft.h"
#include "base/file.h"
#include "base/interner.h"

#include <archive.h>
#include <archive_entry.h>
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>

enum { CHUNK_SIZE = 256 * 1024 };

/* The library is loaded on first use. Linked, it and those that it needs would slow every start. */
static void *library;

#define CALL(function, ...) ((__typeof__(function) *)dlsym(library, #function))(__VA_ARGS__)

struct archive_writer {
	struct archive *archive;
	struct draft file;
	struct interner names;
	struct error error;
};

bool archive_writer_is_available(struct error *error)
{
	if (!library)
		library = dlopen("libarchive.so.13", RTLD_LAZY);
	return library ||
	       fail(error, "cannot write archives: %s\n  Install libarchive13.", dlerror());
}

static bool has_failed(const struct archive_writer *writer)
{
	return *writer->error.message;
}

static void check(struct archive_writer *writer, bool succeeded)
{
	if (succeeded || has_failed(writer))
		return;

	int cause = CALL(archive_errno, writer->archive);

	error_set(&writer->error, "cannot write %s: %s", writer->file.settings.path,
		  cause > 0 ? strerror(cause) : CALL(archive_error_string, writer->archive));
}

struct archive_writer *archive_writer_open(const char *path, struct error *error)
{
	struct archive_writer *writer = allocate_zeroed(1, sizeof *writer);
	struct archive *archive = writer->archive = allocated(CALL(archive_write_new));
	/* It may have the kernel's addresses. */
	const struct draft_settings settings = { path, .is_private = true };

	/* GNU's format takes names of any length as the bytes that they are. */
	if (draft_open(&writer->file, settings, &writer->error))
		check(writer,
		      CALL(archive_write_add_filter_bzip2, archive) == ARCHIVE_OK &&
			      CALL(archive_write_set_format_gnutar, archive) == ARCHIVE_OK &&
			      CALL(archive_write_set_bytes_in_last_block, archive, 1) ==
				      ARCHIVE_OK &&
			      CALL(archive_write_open_fd, archive, writer->file.fd) == ARCHIVE_OK);
	if (!has_failed(writer))
		return writer;
	archive_writer_close(writer, false, error);
	return NULL;
}

struct member {
	const char *name, *symlink, *hardlink;
	mode_t mode;
	off_t size;
};

static bool begin_member(struct archive_writer *writer, struct member member)
{
	size_t known = writer->names.values.count;

	if (has_failed(writer) || intern(&writer->names, member.name, strlen(member.name)) < known)
		return false;

	struct archive_entry *entry = allocated(CALL(archive_entry_new));

	CALL(archive_entry_copy_pathname, entry, member.name);
	CALL(archive_entry_set_mode, entry, member.mode);
	CALL(archive_entry_set_size, entry, member.size);
	CALL(archive_entry_set_mtime, entry, time(NULL), 0);
	if (member.symlink)
		CALL(archive_entry_copy_symlink, entry, member.symlink);
	if (member.hardlink)
		CALL(archive_entry_copy_hardlink, entry, member.hardlink);
	check(writer, CALL(archive_write_header, writer->archive, entry) >= ARCHIVE_WARN);
	CALL(archive_entry_free, entry);
	return !has_failed(writer);
}

static void add_bytes(struct archive_writer *writer, const void *bytes, size_t size)
{
	check(writer, CALL(archive_write_data, writer->archive, bytes, size) == (ssize_t)size);
}

static void fail_to_read(struct archive_writer *writer, const char *name, const char *cause)
{
	if (!has_failed(writer))
		error_set(&writer->error, "cannot archive %s: %s", name, cause);
}

/* A header states the size, which a file in /proc has only once it has been read. */
static void add_unsized_file(struct archive_writer *writer, struct member member, int fd)
{
	struct buffer contents = { 0 };

	if (!file_read_rest(fd, &contents))
		fail_to_read(writer, member.name, strerror(errno));
	member.size = (off_t)contents.count;
	member.mode = S_IFREG | 0600;
	if (begin_member(writer, member))
		add_bytes(writer, contents.items, contents.count);
	array_free(&contents);
}

void archive_writer_add_file(struct archive_writer *writer, const char *name, int fd)
{
	struct stat status = { 0 };

	fstat(fd, &status);

	struct member member = { .name = name,
				 .mode = S_IFREG | 0600 | (status.st_mode & 0044),
				 .size = status.st_size };

	if (!member.size) {
		add_unsized_file(writer, member, fd);
		return;
	}
	if (!begin_member(writer, member))
		return;

	void *chunk = allocate_zeroed(CHUNK_SIZE, 1);

	for (off_t done = 0, size; done < member.size && !has_failed(writer); done += size) {
		size = member.size - done < CHUNK_SIZE ? member.size - done : CHUNK_SIZE;
		size = pread(fd, chunk, (size_t)size, done);
		if (size > 0)
			add_bytes(writer, chunk, (size_t)size);
		else
			fail_to_read(writer, name, size ? strerror(errno) : "it has just shrunk");
	}
	free(chunk);
}

void archive_writer_add_symlink(struct archive_writer *writer, const char *name, const char *target)
{
	begin_member(writer,
		     (struct member){ .name = name, .symlink = target, .mode = S_IFLNK | 0777 });
}

void archive_writer_add_alias(struct archive_writer *writer, const char *name, const char *earlier)
{
	begin_member(writer,
		     (struct member){ .name = name, .hardlink = earlier, .mode = S_IFREG | 0600 });
}

bool archive_writer_close(struct archive_writer *writer, bool keep, struct error *error)
{
	if (keep)
		check(writer, CALL(archive_write_close, writer->archive) == ARCHIVE_OK);
	CALL(archive_write_free, writer->archive);
	if (keep && !has_failed(writer))
		draft_publish(&writer->file, &writer->error);
	draft_close(&writer->file);

	bool succeeded = !has_failed(writer);

	*error = writer->error;
	interner_free(&writer->names);
	free(writer);
	return succeeded;
}

#else

bool archive_writer_is_available(struct error *error)
{
	return fail(error, "this plumb was built without archives\n"
			   "  The package libarchive-dev enables them.");
}

struct archive_writer *archive_writer_open(const char *path, struct error *error)
{
	(void)path;
	archive_writer_is_available(error);
	return NULL;
}

void archive_writer_add_file(struct archive_writer *writer, const char *name, int fd)
{
	(void)writer, (void)name, (void)fd;
}

void archive_writer_add_symlink(struct archive_writer *writer, const char *name, const char *target)
{
	(void)writer, (void)name, (void)target;
}

void archive_writer_add_alias(struct archive_writer *writer, const char *name, const char *earlier)
{
	(void)writer, (void)name, (void)earlier;
}

bool archive_writer_close(struct archive_writer *writer, bool keep, struct error *error)
{
	(void)writer, (void)keep;
	return archive_writer_is_available(error);
}

#endif
