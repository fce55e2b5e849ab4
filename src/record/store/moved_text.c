#include "record/store/moved_text.h"

#include "base/process_memory.h"
#include "binary/elf/segments.h"

#include <unistd.h>

/* A binary's segments are at most a huge page apart. */
enum { LARGEST_GAP = 2 << 20, PROBES = 4, PROBE_SIZE = 256 };

static uint64_t end_of(const struct mapped_file *mapping)
{
	return mapping->start + mapping->size;
}

static bool is_near(const struct mapped_file *other, uint64_t start, uint64_t end)
{
	return other->start <= end + LARGEST_GAP && start <= end_of(other) + LARGEST_GAP;
}

/* Limits `text` to what lies in `bounds`. */
static bool clip(struct mapped_file *text, const struct mapped_file *bounds)
{
	uint64_t start = text->start > bounds->start ? text->start : bounds->start;
	uint64_t end = end_of(text) < end_of(bounds) ? end_of(text) : end_of(bounds);

	text->file_offset += start - text->start;
	text->start = start;
	text->size = end - start;
	text->pid = bounds->pid;
	text->tid = bounds->tid;
	text->protection = bounds->protection;
	text->executable = true;
	return start < end;
}

/* The bytes may not have been copied yet, and cannot be compared. But the kernel does not tell of
 * munmap, so what must be ruled out is only that the library has been unloaded. */
static bool is_still_loaded(const struct process *process, const struct mapping *old)
{
	if (old->binary == process->program)
		return true;

	struct mapping_list list = tasks_list_mappings(process->pid);
	bool is_there = false;

	array_for_each (other, &list.all)
		is_there |= is_near(other, old->start, old->end) &&
			    text_equals(other->path, old->binary->origin.path);
	mapping_list_free(&list);
	return is_there;
}

bool moved_text_find_under(const struct process *process, const struct mapped_file *mapping,
			   struct mapped_file *text)
{
	const struct mapping *old =
		mappings_overlapping(&process->mappings, mapping->start, end_of(mapping));

	if (!old || old->binary->kind != BINARY_FILE || binary_is_a_runtimes(old->binary) ||
	    *old->binary->origin.path != '/' ||
	    text_equals(mapping->path, old->binary->origin.path) || !is_still_loaded(process, old))
		return false;
	*text = old->binary->origin;
	text->start = old->start;
	text->size = old->end - old->start;
	text->file_offset = old->start + old->to_offset;
	return clip(text, mapping);
}

static bool has_same_bytes(const struct elf_file *file, const struct mapped_file *text)
{
	uint8_t in_file[PROBE_SIZE], in_memory[PROBE_SIZE];

	for (uint64_t probe = 0; probe < PROBES; probe++) {
		uint64_t at = text->size / PROBES * probe;
		size_t size = elf_file_read(file, text->file_offset + at, in_file, PROBE_SIZE);

		if (!size || !process_memory_read(text->pid, text->start + at, in_memory, size) ||
		    memcmp(in_file, in_memory, size) != 0)
			return false;
	}
	return true;
}

/* Segments can share a page of the file, so the neighbour may be any that has its first one. */
static bool find_in_file(const struct elf_file *file, const struct mapped_file *neighbour,
			 const struct mapped_file *mapping, struct mapped_file *text)
{
	const uint64_t page = (uint64_t)getpagesize();
	struct segments segments;
	bool found = false;

	segments_read(&segments, file);
	array_for_each (own, &segments.loaded) {
		const GElf_Phdr *code = segments.loaded.items;
		uint64_t lead = own->p_offset % page, code_lead = code->p_offset % page;
		uint64_t into = neighbour->file_offset - (own->p_offset - lead);

		if (found || into >= own->p_filesz + lead || !(code->p_flags & PF_X))
			continue;
		*text = *neighbour;
		text->start += code->p_vaddr - code_lead - (own->p_vaddr - lead + into);
		text->size = (code->p_filesz + code_lead + page - 1) / page * page;
		text->file_offset = code->p_offset - code_lead;
		found = clip(text, mapping) && has_same_bytes(file, text);
	}
	segments_free(&segments);
	return found;
}

static bool find_by_neighbour(const struct mapped_file *neighbour,
			      const struct mapped_file *mapping, struct mapped_file *text)
{
	if (*neighbour->path != '/' || !neighbour->node.inode ||
	    !is_near(neighbour, mapping->start, end_of(mapping)))
		return false;

	char *path = format_string("/proc/%d/root%s", neighbour->tid, neighbour->path);
	struct elf_file *file = elf_file_open(path, ELF_COPIED);
	bool found = file && find_in_file(file, neighbour, mapping, text);

	elf_file_close(file);
	free(path);
	return found;
}

bool moved_text_find_among(const struct mapping_list *list, const struct mapped_file *mapping,
			   struct mapped_file *text)
{
	return (mapping > list->all.items && find_by_neighbour(mapping - 1, mapping, text)) ||
	       (mapping < array_last(&list->all) && find_by_neighbour(mapping + 1, mapping, text));
}
