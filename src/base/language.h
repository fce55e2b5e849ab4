/* The languages whose own frames plumb reads. Recordings store these numbers, so they never change.
 */
#pragma once

enum language {
	LANGUAGE_PYTHON = 0,
	LANGUAGE_JAVA = 1,
	LANGUAGE_JAVASCRIPT = 2,
	LANGUAGE_COUNT,
};

struct language_names {
	const char *language;
	const char *runtime;
	const char *binary; /* what its frames have in place of one */
};

static inline struct language_names language_names(enum language language)
{
	static const struct language_names names[LANGUAGE_COUNT] = {
		[LANGUAGE_PYTHON] = { "Python", "CPython", "[python]" },
		[LANGUAGE_JAVA] = { "Java", "HotSpot", "[java]" },
		[LANGUAGE_JAVASCRIPT] = { "JavaScript", "V8", "[javascript]" },
	};

	return names[language];
}
