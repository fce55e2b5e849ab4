#include "capture/bpf/kernel_program_types.h"

#include "base/cache.h"
#include "base/file.h"
#include "base/map.h"
#include "base/running_kernel.h"

#include <bpf/btf.h>

struct copier {
	const struct btf *kernel;
	struct btf *own; /* what is not named here is left out */
	struct btf *copy;
	struct map copy_by_id;
};

static int copy_type(struct copier *copier, uint32_t id);

static const char *name_of(const struct copier *copier, uint32_t offset)
{
	return btf__name_by_offset(copier->kernel, offset);
}

static bool is_wanted(const struct copier *copier, uint32_t name)
{
	return !name || btf__find_str(copier->own, name_of(copier, name)) >= 0;
}

/* Its members have to follow it at once, so their types go first. */
static int copy_record(struct copier *copier, const struct btf_type *type)
{
	const struct btf_member *members = btf_members(type);

	for (uint32_t i = 0; i < btf_vlen(type); i++)
		if (is_wanted(copier, members[i].name_off))
			copy_type(copier, members[i].type);

	int id = (btf_is_union(type) ? btf__add_union : btf__add_struct)(
		copier->copy, name_of(copier, type->name_off), type->size);

	for (uint32_t i = 0; i < btf_vlen(type); i++)
		if (is_wanted(copier, members[i].name_off))
			btf__add_field(copier->copy, name_of(copier, members[i].name_off),
				       copy_type(copier, members[i].type),
				       btf_member_bit_offset(type, i),
				       btf_member_bitfield_size(type, i));
	return id;
}

static int copy_new_type(struct copier *copier, const struct btf_type *type)
{
	if (btf_is_composite(type))
		return copy_record(copier, type);
	if (btf_is_array(type))
		return btf__add_array(copier->copy, copy_type(copier, btf_array(type)->index_type),
				      copy_type(copier, btf_array(type)->type),
				      btf_array(type)->nelems);
	/* Any two pointers match. */
	return btf_is_ptr(type) ? btf__add_ptr(copier->copy, 0)
				: btf__add_type(copier->copy, copier->kernel, type);
}

static int copy_type(struct copier *copier, uint32_t id)
{
	int plain = btf__resolve_type(copier->kernel, id);

	if (plain <= 0)
		return 0;

	uint32_t known = map_get(&copier->copy_by_id, (uint32_t)plain, 0);

	if (known != MAP_ABSENT)
		return (int)known;

	int copy = copy_new_type(copier, btf__type_by_id(copier->kernel, (uint32_t)plain));

	*map_slot(&copier->copy_by_id, (uint32_t)plain, 0) = (uint32_t)copy;
	return copy;
}

static void extract(struct btf *own, struct buffer *contents)
{
	struct btf *kernel = btf__load_vmlinux_btf();
	struct copier copier = { .kernel = kernel,
				 .own = own,
				 .copy = allocated(btf__new_empty()) };
	uint32_t size = 0;

	for (uint32_t id = 1; kernel && id < btf__type_cnt(kernel); id++) {
		const struct btf_type *type = btf__type_by_id(kernel, id);

		if (btf_is_struct(type) && type->name_off && is_wanted(&copier, type->name_off))
			copy_type(&copier, id);
	}

	const void *bytes = kernel ? btf__raw_data(copier.copy, &size) : NULL;

	buffer_add(contents, bytes, size);
	map_free(&copier.copy_by_id);
	btf__free(copier.copy);
	btf__free(kernel);
}

bool kernel_program_write_types(struct btf *own, int fd)
{
	struct build_id kernel = running_kernel_build_id();
	struct buffer key = { 0 }, contents = { 0 };
	uint32_t size;
	const void *own_bytes = btf__raw_data(own, &size);

	buffer_add_text(&key, "kernel types");
	buffer_add(&key, &kernel, sizeof kernel);
	buffer_add(&key, own_bytes, size);
	if (kernel.size)
		cache_load(&key, &contents);
	if (!contents.count) {
		extract(own, &contents);
		if (kernel.size && contents.count)
			cache_store(&key, &contents);
	}

	bool written = contents.count && file_write_all(fd, contents.items, contents.count);

	array_free(&key);
	array_free(&contents);
	return written;
}
