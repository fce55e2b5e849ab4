#include "probe/btf_variables.h"

#ifdef HAVE_LIBBPF

#include "base/text.h"

#include <bpf/btf.h>
#include <bpf/libbpf.h>

enum { DEEPEST = 16 };

struct kernel_types {
	struct btf *base, *module;
};

static struct type with_id(struct type type, uint32_t id)
{
	type.id = id;
	return type;
}

static const struct btf_type *resolved(struct type type)
{
	int id = btf__resolve_type(type.btf, type.id);

	return id > 0 ? btf__type_by_id(type.btf, (uint32_t)id) : NULL;
}

static struct type_facts describe(struct type type)
{
	const struct btf_type *own = resolved(type);
	struct type_facts facts = { TYPE_OTHER,
				    own ? (uint64_t)btf__resolve_size(type.btf, type.id) : 0,
				    .target = with_id(type, 0) };

	if (own && btf_is_int(own))
		facts.kind = btf_int_encoding(own) & BTF_INT_SIGNED ? TYPE_SIGNED : TYPE_UNSIGNED;
	else if (own && btf_is_any_enum(own))
		facts.kind = btf_kflag(own) ? TYPE_SIGNED : TYPE_UNSIGNED;
	else if (own && btf_is_composite(own))
		facts.kind = TYPE_STRUCT;
	else if (own && (btf_is_ptr(own) || btf_is_array(own)))
		facts.kind = btf_is_ptr(own) ? TYPE_POINTER : TYPE_ARRAY;
	if (facts.kind == TYPE_POINTER || facts.kind == TYPE_ARRAY)
		facts.target.id = facts.kind == TYPE_POINTER ? own->type : btf_array(own)->type;
	return facts;
}

static bool find_member(struct type structure, const char *name, struct member *member)
{
	const struct btf_type *own = resolved(structure);

	for (uint32_t i = 0; own && btf_is_composite(own) && i < btf_vlen(own); i++) {
		const struct btf_member *listed = &btf_members(own)[i];
		const char *listed_name = btf__name_by_offset(structure.btf, listed->name_off);

		*member = (struct member){ with_id(structure, listed->type), 0,
					   btf_member_bitfield_size(own, i) };
		if (*listed_name ? text_equals(listed_name, name)
				 : find_member(member->type, name, member)) {
			member->bit_offset += btf_member_bit_offset(own, i);
			return true;
		}
	}
	return false;
}

static const char *name_of(struct type type, struct arena *arena)
{
	const char *stars = "";
	const struct btf_type *own = btf__type_by_id(type.btf, type.id);

	for (int depth = 0; own && (btf_is_ptr(own) || btf_is_mod(own)) && depth < DEEPEST;
	     depth++) {
		stars = btf_is_ptr(own) ? arena_format(arena, "%s*", stars) : stars;
		own = btf__type_by_id(type.btf, own->type);
	}

	const char *name = own ? btf__name_by_offset(type.btf, own->name_off) : "";

	return arena_format(arena, "%s%s%s",
			    own && btf_is_struct(own)  ? "struct "
			    : own && btf_is_union(own) ? "union "
						       : "",
			    *name ? name : "void", stars);
}

static const struct type_source btf_source = { describe, find_member, name_of };

struct kernel_types *kernel_types_open(const char *module)
{
	libbpf_set_print(NULL);

	struct kernel_types types = { .base = btf__load_vmlinux_btf() };

	if (types.base && module)
		types.module = btf__load_module_btf(module, types.base);
	return types.base ? copy_bytes(&types, sizeof types) : NULL;
}

bool kernel_types_find_function(const struct kernel_types *types, const char *function,
				struct arena *arena, struct variables *parameters,
				struct type *result)
{
	const struct btf *btf = !types ? NULL : types->module ? types->module : types->base;
	int id = btf ? btf__find_by_name_kind(btf, function, BTF_KIND_FUNC) : 0;

	if (id <= 0)
		return false;

	const struct btf_type *prototype =
		btf__type_by_id(btf, btf__type_by_id(btf, (uint32_t)id)->type);
	bool has_wide = false;

	*result = (struct type){ prototype->type ? &btf_source : NULL, .btf = btf,
				 .id = prototype->type };
	for (unsigned i = 0; i < btf_vlen(prototype); i++) {
		const struct btf_param *listed = &btf_params(prototype)[i];
		const struct type type = { &btf_source, .btf = btf, .id = listed->type };

		/* It takes more registers than one, by rules that differ among architectures. */
		has_wide |= describe(type).size > sizeof(long);
		if (listed->type)
			array_push(parameters,
				   (struct variable){ btf__name_by_offset(btf, listed->name_off),
						      { has_wide ? VALUE_GONE : VALUE_DIRECT,
							arena_format(arena, "$arg%u", i + 1), 0,
							type },
						      .is_parameter = true });
	}
	return true;
}

void kernel_types_close(struct kernel_types *types)
{
	if (types) {
		btf__free(types->module);
		btf__free(types->base);
	}
	free(types);
}

#else

struct kernel_types *kernel_types_open(const char *module)
{
	(void)module;
	return NULL;
}

bool kernel_types_find_function(const struct kernel_types *types, const char *function,
				struct arena *arena, struct variables *parameters,
				struct type *result)
{
	(void)types, (void)function, (void)arena, (void)parameters, (void)result;
	return false;
}

void kernel_types_close(struct kernel_types *types)
{
	(void)types;
}

#endif
