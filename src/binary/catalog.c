#include "binary/catalog.h"

#include "base/buffer.h"
#include "base/file.h"
#include "base/text.h"
#include "binary/image.h"
#include "binary/kallsyms.h"
#include "binary/locate.h"
#include "binary/names.h"
#include "binary/vdso.h"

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

static enum binary_kind kind_of(const struct mapped_file *mapping)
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
	if (kind == BINARY_FILE && !mapping->build_id.size)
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

static void add_binary(struct catalog *catalog, enum binary_kind kind,
		       const struct mapped_file *mapping)
{
	struct binary *binary = allocate_zeroed(1, sizeof *binary);

	binary->id = (uint32_t)catalog->binaries.count;
	binary->kind = kind;
	binary->catalog = catalog;
	binary->build_id = mapping->build_id;
	binary->origin = *mapping;
	binary->origin.path = arena_copy_string(&binary->arena, mapping->path);
	give_names(binary);
	array_push(&catalog->binaries, binary);
}

static struct binary *find_of_kind(struct catalog *catalog, enum binary_kind kind,
				   const struct mapped_file *mapping)
{
	struct buffer key = { 0 };

	make_key(&key, kind, mapping);

	uint32_t id = intern(&catalog->keys, key.items, key.count);

	array_free(&key);
	if (id == catalog->binaries.count)
		add_binary(catalog, kind, mapping);
	return catalog->binaries.items[id];
}

struct binary *catalog_find_kernel_code(struct catalog *catalog, const struct mapped_file *mapping)
{
	struct binary *binary = find_of_kind(catalog, BINARY_MODULE, mapping);

	binary->short_name = binary->long_name;
	return binary;
}

struct binary *catalog_find(struct catalog *catalog, const struct mapped_file *mapping)
{
	if (!mapping->executable)
		return NULL;

	struct binary *binary = find_of_kind(catalog, kind_of(mapping), mapping);

	catalog->has_generated_code |= binary->kind == BINARY_GENERATED;
	if (catalog->settings.live && binary_has_file_offsets(binary))
		locate_in_process(binary, mapping);
	return binary;
}

void catalog_free(struct catalog *catalog)
{
	if (!catalog)
		return;
	array_for_each (entry, &catalog->binaries) {
		struct binary *binary = *entry;

		names_free(binary->names);
		image_free(binary->image);
		locate_close_parts(binary);
		arena_free(&binary->arena);
		free(binary);
	}
	array_free(&catalog->binaries);
	interner_free(&catalog->keys);
	kallsyms_free(catalog->kallsyms);
	pthread_mutex_destroy(&catalog->kallsyms_lock);
	free(catalog);
}
