#include "record/store/lasting_code.h"

#include "binary/elf/elf_symbols.h"
#include "binary/files/locate.h"

static bool is_still_there(const struct mapping *old, const struct mapping_list *now)
{
	const struct binary *binary = old->binary;

	array_for_each (mapping, &now->all) {
		if (!mapping->executable || old->start - mapping->start >= mapping->size)
			continue;
		if (binary->kind != BINARY_FILE)
			return binary->kind == catalog_kind_of(mapping);
		return mapping->file_offset - mapping->start == old->to_offset &&
		       text_starts_with(mapping->path, binary->origin.path);
	}
	return false;
}

static void add_name(void *names, const char *name)
{
	intern_text(names, name);
}

struct search {
	const struct interner *needed;
	bool found;
};

static void look_for_name(void *context, const char *name)
{
	struct search *search = context;

	search->found |= interner_find(search->needed, name, strlen(name)) != MAP_ABSENT;
}

static bool is_needed(struct binary *binary, const struct interner *needed)
{
	struct search search = { needed, false };

	look_for_name(&search, binary->short_name);
	elf_symbols_for_each_library(locate_part(binary, PART_CODE), DT_SONAME, look_for_name,
				     &search);
	return search.found;
}

struct doubtful_code lasting_code_find_doubtful(const struct process *process,
						const struct mapping_list *now)
{
	struct doubtful_code doubtful = { .is_another_program = true };
	struct interner needed = { 0 };

	for (const struct mapping *old = mappings_overlapping(&process->mappings, 0, UINT64_MAX);
	     old; old = mappings_overlapping(&process->mappings, old->end, UINT64_MAX)) {
		array_push(&doubtful.mappings, *old);
		if (old->binary->kind == BINARY_FILE && is_still_there(old, now) &&
		    tasks_runs_program(process->pid, old->binary->origin.path)) {
			doubtful.is_another_program = false;
			intern_text(&needed, old->binary->short_name);
		}
	}
	for (size_t known = 0; known < needed.values.count;) {
		size_t kept = 0;

		known = needed.values.count;
		array_for_each (old, &doubtful.mappings) {
			bool is_file = old->binary->kind == BINARY_FILE &&
				       !binary_is_a_runtimes(old->binary);

			if ((is_file && !is_needed(old->binary, &needed)) ||
			    !is_still_there(old, now))
				doubtful.mappings.items[kept++] = *old;
			else if (is_file)
				elf_symbols_for_each_library(locate_part(old->binary, PART_CODE),
							     DT_NEEDED, add_name, &needed);
		}
		doubtful.mappings.count = kept;
	}
	interner_free(&needed);
	return doubtful;
}
