#include "session/place_finder.h"

#include "binary/elf/demangle.h"

struct location_sign {
	bool is_known;
	bool is_machinery;
	uint8_t cause; /* enum wait_cause */
};

static bool starts_with_any(const char *text, const char *const *starts, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (text_starts_with(text, starts[i]))
			return true;
	return false;
}

static bool is_system_library(const char *name)
{
	static const char *const starts[] = { "libc.so",     "libc-",	   "libpthread",
					      "ld-",	     "libstdc++.", "libc++.",
					      "libc++abi.",  "libstd-",	   "libjemalloc.",
					      "libtcmalloc", "[vdso" };

	return starts_with_any(name, starts, COUNT_OF(starts));
}

/* The same, where it is linked into the program: for C, C++, Rust, Go and Java. */
static bool is_system_function(const char *symbol)
{
	static const char *const starts[] = {
		"__",	   "_IO_",     "pthread_",   "operator new", "std::",	 "<std::",
		"alloc::", "<alloc::", "runtime.",   "runtime/",     "syscall.", "internal/",
		"sync.",   "os.",      "time.Sleep", "java.",	     "jdk.",	 "sun.",
	};
	struct arena arena = { 0 };
	bool is_system = text_equals(symbol, "syscall") ||
			 starts_with_any(demangle(&arena, symbol), starts, COUNT_OF(starts));

	arena_free(&arena);
	return is_system;
}

static bool is_scheduler(const char *symbol)
{
	return strstr(symbol, "schedule") || text_starts_with(symbol, "perf_");
}

static struct location_sign read_sign(const struct locations *locations,
				      const struct location *location)
{
	const char *symbol = locations_symbol(locations, location);
	struct location_sign sign = { true, location_is_cut(location), CAUSE_UNKNOWN };

	if (location->in_kernel && symbol) {
		sign.is_machinery = is_scheduler(symbol);
		sign.cause = (uint8_t)wait_cause_in_kernel(symbol);
	} else if (!location->in_kernel && location->binary) {
		bool is_python = location->kind == FRAME_LANGUAGE &&
				 locations_language_function(locations, location)->language ==
					 LANGUAGE_PYTHON;

		sign.is_machinery =
			is_python ? text_equals(text_base_name(locations_language_function(
								       locations, location)
								       ->file),
						"threading.py")
				  : is_system_library(location->binary->short_name) ||
					    (symbol && is_system_function(symbol));
		sign.cause = (uint8_t)(symbol ? wait_cause_of_futex_in(symbol) : CAUSE_OTHER);
	}
	return sign;
}

static struct location_sign sign_of(struct place_finder *finder, const struct locations *locations,
				    uint32_t id)
{
	array_grow_zeroed(&finder->signs, id + (size_t)1);
	if (!finder->signs.items[id].is_known)
		finder->signs.items[id] = read_sign(locations, &locations->all.items[id]);
	return finder->signs.items[id];
}

/* The innermost frame that says anything decides, unless all is for a page fault. */
static enum wait_cause cause_in_kernel(struct place_finder *finder,
				       const struct locations *locations, struct stack kernel)
{
	enum wait_cause cause = CAUSE_UNKNOWN;

	for (size_t i = 0; i < kernel.count; i++) {
		enum wait_cause own = sign_of(finder, locations, kernel.locations[i]).cause;

		if (own == CAUSE_PAGE_FAULT || (cause <= CAUSE_OTHER && own > cause))
			cause = own;
	}
	return cause;
}

/* Its index, or the count. A language's frames say more than those of its runtime. */
static size_t find_place(struct place_finder *finder, const struct locations *locations,
			 struct stack stack)
{
	size_t native = stack.count;

	for (size_t i = 0; i < stack.count; i++) {
		const struct location *location = &locations->all.items[stack.locations[i]];
		bool is_language = location->kind == FRAME_LANGUAGE &&
				   !locations_language_function(locations, location)->is_stand_in;

		if ((!is_language && native < stack.count) ||
		    sign_of(finder, locations, stack.locations[i]).is_machinery)
			continue;
		if (is_language)
			return i;
		native = i;
	}
	return native;
}

struct stack_reading place_finder_read(struct place_finder *finder, struct locations *locations,
				       struct stack stack, enum wait_cause cause)
{
	struct stack kernel = { stack.locations, 0 };

	while (kernel.count < stack.count &&
	       locations->all.items[stack.locations[kernel.count]].in_kernel)
		kernel.count++;

	const struct stack user = { stack.locations + kernel.count, stack.count - kernel.count };
	bool has_user_code = user.count && !location_is_cut(&locations->all.items[*user.locations]);
	const struct stack searched = has_user_code || !kernel.count ? user : kernel;
	size_t place = find_place(finder, locations, searched);

	if (!cause)
		cause = cause_in_kernel(finder, locations, kernel);
	/* The outermost of the callers that say anything knows best what the futex is for. */
	for (size_t i = cause == CAUSE_LOCK && has_user_code ? place : 0; i--;) {
		enum wait_cause own = sign_of(finder, locations, user.locations[i]).cause;

		if (own > CAUSE_OTHER) {
			cause = own;
			break;
		}
	}
	return (struct stack_reading){ searched.locations[place < searched.count ? place : 0],
				       cause };
}

void place_finder_free(struct place_finder *finder)
{
	array_free(&finder->signs);
}
