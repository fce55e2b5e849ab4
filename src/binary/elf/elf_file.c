#include "binary/elf/elf_file.h"

#include "base/file.h"
#include "base/mapped_file.h"
#include "base/text.h"

#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <linux/fs.h>
#include <pthread.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

static void initialise_libelf(void)
{
	elf_version(EV_CURRENT);
}

static void give_up_descriptor(struct elf_file *file, struct cursor whole)
{
	elf_cntl(file->elf, ELF_C_FDDONE);
	file->whole = whole;
	file_close(file->fd);
	file->fd = -1;
}

/* Takes over `fd`, which may be -1. */
static struct elf_file *adopt(int fd, const char *path, enum elf_access access)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	if (fd < 0)
		return NULL;
	pthread_once(&once, initialise_libelf);

	struct elf_file *file = allocate_zeroed(1, sizeof *file);

	file->fd = fd;
	file->unpacked = allocate_zeroed(1, sizeof *file->unpacked);
	file->path = copy_string(path);
	file->elf = elf_begin(fd, access == ELF_MAPPED ? ELF_C_READ_MMAP : ELF_C_READ, NULL);
	if (fstat(fd, &file->status) != 0 || !gelf_getehdr(file->elf, &file->header)) {
		elf_file_close(file);
		return NULL;
	}

	const void *id;
	ssize_t id_size = dwelf_elf_gnu_build_id(file->elf, &id);

	if (id_size > 0)
		file->build_id = build_id_from(id, (size_t)id_size);

	union {
		long room;
		uint32_t value; /* file systems write only this much */
	} generation = { 0 };

	if (!file->build_id.size && ioctl(fd, FS_IOC_GETVERSION, &generation) == 0)
		file->generation = generation.value;

	size_t size;
	const char *mapped = access == ELF_MAPPED ? elf_rawfile(file->elf, &size) : NULL;

	if (mapped)
		give_up_descriptor(file, cursor_over(mapped, size, false));
	return file;
}

bool path_is_packaged(const char *path)
{
	return text_starts_with(path, "/usr/") && !text_starts_with(path, "/usr/local/");
}

struct elf_file *elf_file_open(const char *path, enum elf_access access)
{
	return adopt(file_open_regular(path), path, path_is_packaged(path) ? ELF_MAPPED : access);
}

static int descriptor_for(const void *bytes, size_t size)
{
	int fd = memfd_create("elf", MFD_CLOEXEC);

	if (fd >= 0 && file_write_all(fd, bytes, size))
		return fd;
	file_close(fd);
	return -1;
}

struct elf_file *elf_file_from_memory(const void *bytes, size_t size, const char *name)
{
	return adopt(descriptor_for(bytes, size), name, ELF_MAPPED);
}

void elf_file_close(struct elf_file *file)
{
	if (!file)
		return;
	elf_end(file->elf);
	elf_end(file->before_copy);
	if (file->is_copy)
		free((void *)file->whole.at);
	array_for_each (contents, file->unpacked)
		free(*contents);
	array_free(file->unpacked);
	free(file->unpacked);
	file_close(file->fd);
	free(file->path);
	free(file);
}

static bool is_same_node(const struct stat *a, const struct stat *b)
{
	return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

bool elf_file_was_overwritten(const struct elf_file *file)
{
	struct stat now;

	if (file->is_copy || (file->fd < 0 ? stat(file->path, &now) : fstat(file->fd, &now)) != 0)
		return false;
	return is_same_node(&now, &file->status) &&
	       (now.st_size != file->status.st_size ||
		now.st_mtim.tv_sec != file->status.st_mtim.tv_sec ||
		now.st_mtim.tv_nsec != file->status.st_mtim.tv_nsec);
}

/* libelf can read the rest of a file itself, but then never frees the sections that it had read. */
size_t elf_file_detach(struct elf_file *file)
{
	if (file->fd < 0 || elf_file_was_overwritten(file))
		return 0;

	size_t size = (size_t)file->status.st_size;
	char *bytes = reallocate(NULL, size, 1);
	Elf *copy = elf_file_read(file, 0, bytes, size) == size ? elf_memory(bytes, size) : NULL;

	if (!copy) {
		free(bytes);
		return 0;
	}
	give_up_descriptor(file, cursor_over(bytes, size, false));
	file->before_copy = file->elf;
	file->elf = copy;
	file->is_copy = true;
	return size;
}

void elf_file_drop_pages(const struct elf_file *file)
{
	if (file && file->fd < 0 && !file->is_copy)
		madvise((void *)file->whole.at, file->whole.left, MADV_DONTNEED);
}

size_t elf_file_read(const struct elf_file *file, uint64_t offset, void *bytes, size_t size)
{
	if (file->fd >= 0) {
		ssize_t count = pread(file->fd, bytes, size, (off_t)offset);

		return count < 0 ? 0 : (size_t)count;
	}
	if (offset >= file->whole.left)
		return 0;
	size = size_min(size, file->whole.left - (size_t)offset);
	memcpy(bytes, file->whole.at + offset, size);
	return size;
}

int elf_file_reopen(const struct elf_file *file)
{
	if (file->fd >= 0)
		return fcntl(file->fd, F_DUPFD_CLOEXEC, 0);

	int fd = file->is_copy ? -1 : file_open_regular(file->path);
	struct stat now;

	if (fd >= 0 && fstat(fd, &now) == 0 && is_same_node(&now, &file->status))
		return fd;
	file_close(fd);
	fd = descriptor_for(file->whole.at, file->whole.left);
	if (fd >= 0)
		fchmod(fd, file->status.st_mode & 0777);
	return fd;
}

/* Go's own id is a hash of the program too, unless the build has put a word in its place. */
uint64_t elf_file_content_hash(const struct elf_file *file)
{
	enum { CHUNK = 64 * 1024, SHORTEST_GO_ID_NOTE = 96 };
	struct elf_section go_id;
	uint64_t offset = 0, end = (uint64_t)file->status.st_size, hash = 0;
	void *chunk = reallocate(NULL, CHUNK, 1);

	if (elf_file_find_section(file, ".note.go.buildid", &go_id) &&
	    go_id.header.sh_size >= SHORTEST_GO_ID_NOTE && go_id.header.sh_size <= CHUNK) {
		offset = go_id.header.sh_offset;
		end = offset + go_id.header.sh_size;
	}
	for (size_t size = 1; size && offset < end; offset += size) {
		size = elf_file_read(file, offset, chunk,
				     end - offset < CHUNK ? (size_t)(end - offset) : CHUNK);
		hash = XXH3_64bits_withSeed(chunk, size, hash);
	}
	free(chunk);
	return hash | CONTENT_UNKNOWN;
}

bool elf_file_next_section(const struct elf_file *file, struct elf_section *section)
{
	size_t names;

	section->handle = elf_nextscn(file->elf, section->handle);
	if (!section->handle || !gelf_getshdr(section->handle, &section->header) ||
	    elf_getshdrstrndx(file->elf, &names) != 0)
		return false;
	section->name = elf_strptr(file->elf, names, section->header.sh_name);
	if (!section->name)
		section->name = "";
	return true;
}

static bool is_compressed_the_old_way(const struct elf_section *section)
{
	return text_starts_with(section->name, ".zdebug_");
}

bool elf_file_find_section(const struct elf_file *file, const char *name,
			   struct elf_section *section)
{
	*section = (struct elf_section){ 0 };
	while (elf_file_next_section(file, section)) {
		bool named = is_compressed_the_old_way(section)
				     ? text_equals(section->name + 2, name + 1)
				     : text_equals(section->name, name);

		if (named && section->header.sh_type != SHT_NOBITS && section->header.sh_size)
			return true;
	}
	return false;
}

bool elf_file_has_section(const struct elf_file *file, const char *name)
{
	struct elf_section section;

	return file && elf_file_find_section(file, name, &section);
}

static struct cursor over_data(const struct elf_file *file, const Elf_Data *data)
{
	if (!data || !data->d_buf)
		return (struct cursor){ 0 };
	return cursor_over(data->d_buf, data->d_size, elf_file_is_swapped(file));
}

struct cursor elf_file_section_bytes(const struct elf_file *file, const struct elf_section *section)
{
	if ((section->header.sh_flags & SHF_COMPRESSED) && elf_compress(section->handle, 0, 0) < 0)
		return (struct cursor){ 0 };
	/* This fails, harmlessly, if libdw has been there first. */
	if (is_compressed_the_old_way(section))
		elf_compress_gnu(section->handle, 0, 0);
	return over_data(file, elf_getdata(section->handle, NULL));
}

struct cursor elf_file_bytes(const struct elf_file *file, uint64_t offset, uint64_t size)
{
	if (offset > INT64_MAX || size > SIZE_MAX)
		return (struct cursor){ 0 };
	return over_data(
		file, elf_getdata_rawchunk(file->elf, (int64_t)offset, (size_t)size, ELF_T_BYTE));
}
