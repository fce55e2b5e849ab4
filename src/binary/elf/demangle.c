#include "binary/elf/demangle.h"

#include "base/text.h"

#include <stdlib.h>

bool demangle_applies_to(const char *name)
{
	return text_starts_with(name, "_Z") || text_starts_with(name, "_R");
}

bool demangle_is_rust(const char *name)
{
	const char *hash = text_starts_with(name, "_ZN") ? strstr(name, "17h") : NULL;

	while (hash && !(strspn(hash + 3, "0123456789abcdef") == 16 && hash[19] == 'E'))
		hash = strstr(hash + 1, "17h");
	return hash || text_starts_with(name, "_R");
}

#ifdef HAVE_LIBIBERTY
#define HAVE_DECL_BASENAME 1
#include <libiberty/demangle.h>

/* libiberty takes about 100 bytes of stack for each byte of a name, so by default it refuses those
 * over 1,024 bytes. Templates get longer than that. */
enum { LONGEST_NAME = 16 * 1024 };

static const char *demangle_with(struct arena *arena, const char *name, int options)
{
	if (!demangle_applies_to(name))
		return name;

	/* A symbol version, "@plt" or a clone's suffix is not part of the mangling. */
	bool is_rust = demangle_is_rust(name);
	size_t length = strcspn(name, is_rust ? "@" : "@.");
	char *mangled = allocated(strndup(name, length));
	char *plain = cplus_demangle(
		mangled, DMGL_AUTO | options |
				 (!is_rust && length <= LONGEST_NAME ? DMGL_NO_RECURSE_LIMIT : 0));

	if (plain)
		name = arena_format(arena, "%s%s", plain, strchrnul(name, '@'));
	free(mangled);
	free(plain);
	return name;
}

const char *demangle(struct arena *arena, const char *name)
{
	return demangle_with(arena, name, 0);
}

const char *demangle_signature(struct arena *arena, const char *name)
{
	return demangle_with(arena, name, DMGL_PARAMS | DMGL_RET_DROP);
}
#else
const char *demangle(struct arena *arena, const char *name)
{
	(void)arena;
	return name;
}

const char *demangle_signature(struct arena *arena, const char *name)
{
	return demangle(arena, name);
}
#endif
