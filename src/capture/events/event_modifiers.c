#include "capture/events/event_draft.h"

#define MODIFIERS "ukhIGHpPSDWe"

enum { MOST_PRECISE = 3 };

bool event_modifiers_are_valid(const char *modifiers)
{
	return !modifiers[strspn(modifiers, MODIFIERS)];
}

static unsigned times(const char *own, const char *of_group, char letter)
{
	unsigned count = 0;

	for (; *own; own++)
		count += *own == letter;
	for (; *of_group; of_group++)
		count += *of_group == letter;
	return count;
}

static bool check(const char *modifiers, struct error *error)
{
	return event_modifiers_are_valid(modifiers) ||
	       fail(error,
		    "the event modifier '%c' in '%s' is not supported\n"
		    "  There are u, k, h, I, G, H, p, P, S, D, W and e.",
		    modifiers[strspn(modifiers, MODIFIERS)], modifiers);
}

bool event_modifiers_apply(struct event_draft *draft, const char *of_group, bool is_leader,
			   struct error *error)
{
	struct perf_event_attr *attr = &draft->attr;
	struct event_terms *terms = &draft->terms;
	const char *own = draft->modifiers;

#define HAS(letter) (times(own, of_group, letter) > 0)
	unsigned precision = times(own, of_group, 'p');

	if (!check(own, error) || !check(of_group, error))
		return false;
	if (precision > MOST_PRECISE)
		return fail(error, "an event takes the modifier 'p' at most three times");
	if (HAS('u') || HAS('k') || HAS('h')) {
		terms->names_privilege = true;
		attr->exclude_user = !HAS('u');
		attr->exclude_kernel = !HAS('k');
		attr->exclude_hv = !HAS('h');
	}
	terms->names_side = HAS('G') || HAS('H');
	attr->exclude_host = terms->names_side && !HAS('H');
	/* By default, guests are left out in the same cases as with perf. */
	attr->exclude_guest = terms->names_side ? !HAS('G') : !*own || HAS('u') || precision;
	attr->exclude_idle = HAS('I');
	terms->takes_any_precision = HAS('P');
	attr->precise_ip = (HAS('P') ? MOST_PRECISE : precision) & MOST_PRECISE;
	terms->reads_group = HAS('S');
	/* The kernel takes these from a leader only, for its whole group. */
	attr->pinned = is_leader && HAS('D');
	attr->exclusive = is_leader && HAS('e');
#undef HAS
	return true;
}
