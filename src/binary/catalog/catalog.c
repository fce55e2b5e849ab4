#include "binary/catalog/catalog.h"

#include "base/buffer.h"
#include "base/file.h"
#include "base/text.h"
#include "binary/elf/vdso.h"
#include "binary/files/locate.h"
#include "binary/image/image.h"
#include "binary/rules/rules.h"
#include "binary/symbols/functions.h"
#include "binary/symbols/kallsyms.h"
#include "binary/symbols/symbolize.h"
#include "binary/types/data_access.h"

#include <errno.h>

bool catalog_check_settings(const struct catalog_settings *search, struct error *error)
{
	struct stat status;

	if (search->symfs && (stat(search->symfs, &status) != 0 || !S_ISDIR(status.st_mode)))
		return fail(error, "--symfs: %s is not a folder", search->symfs);
	if (search->kallsyms) {
		int fd = file_open_regular(search->kallsyms);

		file_close(fd);
		if (fd < 0)
			return fail(error, "--kallsyms: cannot read %s: %s", search->kallsyms,
				    file_open_failure());
	}
	if (search->vmlinux) {
		struct elf_file *file = elf_file_open(search->vmlinux, ELF_MAPPED);
		bool is_elf = file;

		elf_file_close(file);
		if (!is_elf)
			return fail(error, "--vmlinux: %s cannot be read, or is not an ELF file",
				    search->vmlinux);
	}
	return true;
}

struct catalog *catalog_new(const struct catalog_settings *settings)
{
	struct catalog *catalog = allocate_zeroed(1, sizeof *catalog);

	catalog->settings = *settings;
	pthread_mutex_init(&catalog->kallsyms_lock, NULL);
	return catalog;
}

static bool is_anonymous(const char *path)
{
	/* The last two are .NET's and Android's. */
	static const char *const prefixes[] = {
		"//anon", "/dev/zero", "/anon_hugepage",      "/SYSV",	    "[heap]",
		"[stack", "[anon",     "/memfd:doublemapper", "/memfd:jit-"
	};

	for (size_t i = 0; i < COUNT_OF(prefixes); i++)
		if (text_starts_with(path, prefixes[i]))
			return true;
	return !*path;
}

enum binary_kind catalog_kind_of(const struct mapped_file *mapping)
{
	const char *path = mapping->path;

	if (mapping->in_kernel) {
		bool is_module = strstr(path, ".ko") || (*path == '[' && !strchr(path, '.'));

		return is_module ? BINARY_MODULE : BINARY_KERNEL;
	}
	if (text_equals(path, VDSO_NAME))
		return BINARY_VDSO;
	if (text_starts_with(text_base_name(path), "jit-") && text_ends_with(path, ".dump"))
		return BINARY_JITDUMP;
	return is_anonymous(path) ? BINARY_GENERATED : BINARY_FILE;
}

/* What makes two mappings those of one binary. */
static void make_key(struct buffer *key, enum binary_kind kind, const struct mapped_file *mapping)
{
	buffer_add_u32(key, kind);
	if (kind == BINARY_GENERATED) {
		buffer_add_u32(key, (uint32_t)mapping->pid);
		return;
	}
	buffer_add(key, &mapping->build_id, sizeof mapping->build_id);
	if ((kind == BINARY_FILE || kind == BINARY_JITDUMP) && !mapping->build_id.size)
		buffer_add(key, &mapping->node, sizeof mapping->node);
	if (kind == BINARY_VDSO)
		buffer_add_u32(key, vdso_is_32_bit(mapping));
	if (kind == BINARY_MODULE)
		buffer_add_u64(key, mapping->start);
	if (kind != BINARY_KERNEL)
		buffer_add_text(key, mapping->path);
}

/* "/lib/modules/.../snd-pcm.ko.xz" is "[snd_pcm]". */
static const char *module_name(struct arena *arena, const char *path)
{
	if (*path == '[')
		return path;

	const char *file = text_base_name(path);
	char *name = arena_format(arena, "[%.*s]", (int)strcspn(file, "."), file);

	for (char *dash = name; (dash = strchr(dash, '-'));)
		*dash = '_';
	return name;
}

static void give_names(struct binary *binary)
{
	struct arena *arena = &binary->arena;
	const char *path = text_printable(arena, binary->origin.path);

	binary->long_name = path;
	binary->short_name = text_base_name(path);
	if (binary->kind == BINARY_KERNEL) {
		binary->long_name = binary->short_name = KERNEL_NAME;
	} else if (binary->kind == BINARY_MODULE) {
		binary->short_name = module_name(arena, path);
	} else if (binary->kind == BINARY_GENERATED) {
		binary->long_name = arena_format(arena, "/tmp/perf-%d.map", binary->origin.pid);
		binary->short_name = arena_format(arena, "[JIT] tid %d", binary->origin.pid);
	}
}

static struct binary *add_binary(struct catalog *catalog, enum binary_kind kind,
				 const struct mapped_file *mapping)
{
	struct binary *binary = catalog->forgotten.count
					? catalog->forgotten.items[--catalog->forgotten.count]
					: allocate_zeroed(1, sizeof *binary);

	if (!binary->is_forgotten) {
		binary->id = (uint32_t)catalog->binaries.count;
		array_push(&catalog->binaries, binary);
	}
	binary->is_forgotten = false;
	binary->kind = kind;
	binary->catalog = catalog;
	binary->build_id = mapping->build_id;
	binary->origin = *mapping;
	binary->origin.path = arena_copy_string(&binary->arena, mapping->path);
	give_names(binary);
	return binary;
}

static struct binary **slot_for(struct catalog *catalog, enum binary_kind kind,
				const struct mapped_file *mapping)
{
	struct buffer key = { 0 };

	make_key(&key, kind, mapping);

	uint32_t index = intern(&catalog->keys, key.items, key.count);

	array_free(&key);
	array_grow_zeroed(&catalog->by_key, index + (size_t)1);
	return &catalog->by_key.items[index];
}

static struct binary *find_of_kind(struct catalog *catalog, enum binary_kind kind,
				   const struct mapped_file *mapping)
{
	struct binary **slot = slot_for(catalog, kind, mapping);

	if (!*slot)
		*slot = add_binary(catalog, kind, mapping);
	(*slot)->last_used = 0;
	return *slot;
}

struct binary *catalog_find_kernel_code(struct catalog *catalog, const struct mapped_file *mapping)
{
	struct binary *binary = find_of_kind(catalog, BINARY_MODULE, mapping);

	binary->short_name = binary->long_name;
	return binary;
}

struct binary *catalog_find_language(struct catalog *catalog, enum language language)
{
	return find_of_kind(catalog, BINARY_LANGUAGE,
			    &(struct mapped_file){ .path = language_names(language).binary });
}

void catalog_identify(struct catalog *catalog, struct mapped_file *mapping, uint64_t mapped_at)
{
	if (mapping->executable && catalog_kind_of(mapping) == BINARY_FILE)
		identities_fill_in(&catalog->identities, mapping, mapped_at);
}

struct binary *catalog_find(struct catalog *catalog, const struct mapped_file *mapping)
{
	if (!mapping->executable)
		return NULL;

	struct binary *binary = find_of_kind(catalog, catalog_kind_of(mapping), mapping);

	if (!catalog->settings.live || !binary_has_file_offsets(binary))
		return binary;
	/* What was made of it while it was missing must not stay if this process shows it. */
	if (binary->fault && !binary->parts[PART_CODE] && binary->missed_in != mapping->pid) {
		catalog_close_binary(binary);
		binary->fault = BINARY_SOUND;
		binary->problem = NULL;
	}
	locate_in_process(binary, mapping);
	return binary;
}

void catalog_close_binary(struct binary *binary)
{
	data_accesses_free(binary->accesses);
	symbolizer_free(binary->symbolizer);
	rules_free(binary->rules);
	symbols_free(binary->symbols);
	image_free(binary->image);
	locate_close_parts(binary);
	binary->accesses = NULL;
	binary->symbolizer = NULL;
	binary->rules = NULL;
	binary->symbols = NULL;
	binary->image = NULL;
}

static void free_contents(struct binary *binary)
{
	catalog_close_binary(binary);
	functions_free(binary->functions);
	arena_free(&binary->arena);
}

static void drop_dead_keys(struct catalog *catalog)
{
	interner_free(&catalog->keys);
	array_free(&catalog->by_key);
	array_for_each (binary, &catalog->binaries)
		if (!(*binary)->is_forgotten)
			*slot_for(catalog, (*binary)->kind, &(*binary)->origin) = *binary;
}

void catalog_forget_binary(struct binary *binary)
{
	struct catalog *catalog = binary->catalog;

	*slot_for(catalog, binary->kind, &binary->origin) = NULL;
	free_contents(binary);
	*binary = (struct binary){ .id = binary->id,
				   .origin.path = "",
				   .long_name = "",
				   .short_name = "",
				   .is_forgotten = true,
				   .catalog = catalog };
	array_push(&catalog->forgotten, binary);
	if (catalog->by_key.count > 2 * catalog->binaries.count)
		drop_dead_keys(catalog);
}

void catalog_free(struct catalog *catalog)
{
	if (!catalog)
		return;
	array_for_each (binary, &catalog->binaries) {
		free_contents(*binary);
		free(*binary);
	}
	array_free(&catalog->binaries);
	array_free(&catalog->by_key);
	array_free(&catalog->forgotten);
	identities_free(&catalog->identities);
	interner_free(&catalog->keys);
	kallsyms_free(catalog->kallsyms);
	pthread_mutex_destroy(&catalog->kallsyms_lock);
	free(catalog);
}
