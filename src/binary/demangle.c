#include "binary/demangle.h"

#include "base/text.h"

#include <stdlib.h>

bool demangle_applies_to(const char *name)
{
	return text_starts_with(name, "_Z") || text_starts_with(name, "_R");
}

#ifdef HAVE_LIBIBERTY
#define HAVE_DECL_BASENAME 1
#include <libiberty/demangle.h>

const char *demangle(struct arena *arena, const char *name)
{
	if (!demangle_applies_to(name))
		return name;

	/* A symbol version, or "@plt", is not part of the mangling. */
	size_t length = strcspn(name, "@");
	char *plain = cplus_demangle(arena_copy_text(arena, name, length), DMGL_AUTO);

	if (plain)
		name = arena_format(arena, "%s%s", plain, name + length);
	free(plain);
	return name;
}
#else
const char *demangle(struct arena *arena, const char *name)
{
	(void)arena;
	return name;
}
#endif
