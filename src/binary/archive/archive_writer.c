#include "binary/archive/archive_writer.h"

#ifdef HAVE_LIBARCHIVE

#include "base/draft.h"
#include "base/file.h"
#include "base/interner.h"
#include "base/shared_library.h"

#include <archive.h>
#include <archive_entry.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>

enum { CHUNK_SIZE = 256 * 1024 };

// clang-format off
#define FUNCTIONS(X) \
	X(archive_entry_copy_hardlink) X(archive_entry_copy_pathname) \
	X(archive_entry_copy_symlink) X(archive_entry_free) X(archive_entry_new) \
	X(archive_entry_set_mode) X(archive_entry_set_mtime) X(archive_entry_set_size) \
	X(archive_errno) X(archive_error_string) X(archive_write_add_filter_bzip2) \
	X(archive_write_close) X(archive_write_data) X(archive_write_free) \
	X(archive_write_header) X(archive_write_new) X(archive_write_open_fd) \
	X(archive_write_set_bytes_in_last_block) X(archive_write_set_format_gnutar)
// clang-format on

SHARED_LIBRARY(FUNCTIONS, "libarchive.so.13", "libarchive13");

struct archive_writer {
	struct archive *archive;
	struct draft file;
	struct interner names;
	struct error error;
};

bool archive_writer_is_available(struct error *error)
{
	struct error cause;

	return shared_library_load(&library, &cause) ||
	       fail(error, "cannot write archives: %.900s", cause.message);
}

static bool has_failed(const struct archive_writer *writer)
{
	return *writer->error.message;
}

static void check(struct archive_writer *writer, bool succeeded)
{
	if (succeeded || has_failed(writer))
		return;

	int cause = calls.archive_errno(writer->archive);

	error_set(&writer->error, "cannot write %s: %s", writer->file.settings.path,
		  cause > 0 ? strerror(cause) : calls.archive_error_string(writer->archive));
}

struct archive_writer *archive_writer_open(const char *path, struct error *error)
{
	struct archive_writer *writer = allocate_zeroed(1, sizeof *writer);
	struct archive *archive = writer->archive = allocated(calls.archive_write_new());
	/* It may have the kernel's addresses. */
	const struct draft_settings settings = { path, .is_private = true };

	/* GNU's format takes names of any length as the bytes that they are. */
	if (draft_open(&writer->file, settings, &writer->error))
		check(writer,
		      calls.archive_write_add_filter_bzip2(archive) == ARCHIVE_OK &&
			      calls.archive_write_set_format_gnutar(archive) == ARCHIVE_OK &&
			      calls.archive_write_set_bytes_in_last_block(archive, 1) ==
				      ARCHIVE_OK &&
			      calls.archive_write_open_fd(archive, writer->file.fd) == ARCHIVE_OK);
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

	struct archive_entry *entry = allocated(calls.archive_entry_new());

	calls.archive_entry_copy_pathname(entry, member.name);
	calls.archive_entry_set_mode(entry, member.mode);
	calls.archive_entry_set_size(entry, member.size);
	calls.archive_entry_set_mtime(entry, time(NULL), 0);
	if (member.symlink)
		calls.archive_entry_copy_symlink(entry, member.symlink);
	if (member.hardlink)
		calls.archive_entry_copy_hardlink(entry, member.hardlink);
	check(writer, calls.archive_write_header(writer->archive, entry) >= ARCHIVE_WARN);
	calls.archive_entry_free(entry);
	return !has_failed(writer);
}

static void add_bytes(struct archive_writer *writer, const void *bytes, size_t size)
{
	check(writer, calls.archive_write_data(writer->archive, bytes, size) == (ssize_t)size);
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
		check(writer, calls.archive_write_close(writer->archive) == ARCHIVE_OK);
	calls.archive_write_free(writer->archive);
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
