#include "binary/elf/elf_unpack.h"

#include "base/parallel.h"

#include <sys/mman.h>
#include <zstd.h>

#ifdef HAVE_LIBDEFLATE
#include <libdeflate.h>
#else
#include <zlib.h>
#endif

enum {
	COMPRESSED_WITH_ZSTD = 2,
	BEST_RATIO = 1032, /* that deflate can reach; a section that claims more is refused */
	HUGE_PAGE = 2 << 20,
};

struct job {
	struct elf_section section;
	Elf_Data *data;
	GElf_Chdr header;
	struct cursor packed;
	void *plain; /* NULL if it failed */
};

static bool inflate_into(void *plain, size_t size, struct cursor packed)
{
#ifdef HAVE_LIBDEFLATE
	struct libdeflate_decompressor *inflater = allocated(libdeflate_alloc_decompressor());
	bool done = libdeflate_zlib_decompress(inflater, packed.at, packed.left, plain, size,
					       NULL) == LIBDEFLATE_SUCCESS;

	libdeflate_free_decompressor(inflater);
	return done;
#else
	uLongf filled = size;

	return uncompress(plain, &filled, packed.at, packed.left) == Z_OK && filled == size;
#endif
}

static void run_job(void *jobs, size_t index)
{
	struct job *job = (struct job *)jobs + index;
	size_t size = (size_t)job->header.ch_size;
	void *plain;

	if (posix_memalign(&plain, size < HUGE_PAGE ? sizeof(uint64_t) : HUGE_PAGE, size))
		return;
	/* Faults on small pages would take a third as long as the unpacking. */
	if (size >= HUGE_PAGE)
		madvise(plain, size, MADV_HUGEPAGE);
	if (job->header.ch_type == COMPRESSED_WITH_ZSTD
		    ? ZSTD_decompress(plain, size, job->packed.at, job->packed.left) == size
		    : inflate_into(plain, size, job->packed))
		job->plain = plain;
	else
		free(plain);
}

static bool plan_job(const struct elf_file *file, const char *name, struct job *job)
{
	if (!elf_file_find_section(file, name, &job->section) ||
	    !gelf_getchdr(job->section.handle, &job->header))
		return false;
	job->data = elf_getdata(job->section.handle, NULL);
	job->packed = cursor_over(job->data->d_buf, job->data->d_size, false);
	return cursor_take(&job->packed, gelf_fsize(file->elf, ELF_T_CHDR, 1, EV_CURRENT)) &&
	       job->header.ch_size / BEST_RATIO <= job->packed.left &&
	       job->header.ch_size <= PTRDIFF_MAX;
}

bool elf_show_bytes(Elf_Scn *section, struct cursor bytes)
{
	Elf_Data *both[] = { elf_getdata(section, NULL), elf_rawdata(section, NULL) };

	for (size_t i = 0; i < COUNT_OF(both); i++) {
		if (!both[i])
			return false;
		both[i]->d_buf = (void *)bytes.at;
		both[i]->d_size = bytes.left;
		both[i]->d_type = ELF_T_BYTE;
	}
	return true;
}

static void replace_contents(const struct elf_file *file, struct job *job)
{
	job->section.header.sh_flags &= ~(uint64_t)SHF_COMPRESSED;
	job->section.header.sh_size = job->header.ch_size;
	elf_show_bytes(job->section.handle,
		       cursor_over(job->plain, (size_t)job->header.ch_size, false));
	gelf_update_shdr(job->section.handle, &job->section.header);
	array_push(file->unpacked, job->plain);
}

void elf_unpack_sections(const struct elf_file *file, const char *const *names, size_t count)
{
	struct job *jobs = allocate_zeroed(count, sizeof *jobs);
	size_t planned = 0;

	for (size_t i = 0; i < count; i++)
		planned += plan_job(file, names[i], &jobs[planned]);
	parallel_for(planned, run_job, jobs);
	for (size_t i = 0; i < planned; i++)
		if (jobs[i].plain)
			replace_contents(file, &jobs[i]);
	free(jobs);
}

struct cursor elf_unpack_named(const struct elf_file *file, const char *name)
{
	struct elf_section section;

	elf_unpack_sections(file, &name, 1);
	return elf_file_find_section(file, name, &section) ? elf_file_section_bytes(file, &section)
							   : (struct cursor){ 0 };
}
