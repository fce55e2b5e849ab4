#include "binary/elf_file.h"

#include "base/file.h"
#include "base/text.h"

#include <elfutils/libdwelf.h>
#include <pthread.h>
#include <sys/mman.h>

static void initialise_libelf(void)
{
	elf_version(EV_CURRENT);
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

struct elf_file *elf_file_from_memory(const void *bytes, size_t size, const char *name)
{
	int fd = memfd_create("elf", MFD_CLOEXEC);

	if (fd >= 0 && file_write_all(fd, bytes, size))
		return adopt(fd, name, ELF_MAPPED);
	file_close(fd);
	return NULL;
}

void elf_file_close(struct elf_file *file)
{
	if (!file)
		return;
	elf_end(file->elf);
	array_for_each (contents, file->unpacked)
		free(*contents);
	array_free(file->unpacked);
	free(file->unpacked);
	file_close(file->fd);
	free(file->path);
	free(file);
}

bool elf_file_was_overwritten(const struct elf_file *file)
{
	struct stat now;

	return fstat(file->fd, &now) != 0 || now.st_size != file->status.st_size ||
	       now.st_mtim.tv_sec != file->status.st_mtim.tv_sec ||
	       now.st_mtim.tv_nsec != file->status.st_mtim.tv_nsec;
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
