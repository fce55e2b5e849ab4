#include "analysis/lock/lock_rows.h"

uint64_t lock_measure_of(const struct lock_totals *totals, enum lock_measure measure)
{
	const uint64_t values[LOCK_MEASURES] = {
		totals->acquired,
		totals->contended,
		totals->acquired ? totals->total / totals->acquired : 0,
		totals->total,
		totals->longest,
		totals->shortest
	};

	return values[measure];
}

static bool takes_type(const struct lock_choice *choice, const char *type)
{
	array_for_each (chosen, &choice->types)
		if (lock_type_matches(type, *chosen))
			return true;
	return !choice->types.count && !text_equals(type, CONDITION_TYPE);
}

static bool takes_lock(const struct lock_choice *choice, const struct lock *lock)
{
	array_for_each (chosen, &choice->locks) {
		size_t length = strlen(*chosen);
		char *end;

		if ((strtoull(*chosen, &end, 16) == lock->address && !*end) ||
		    (text_starts_with(lock->name, *chosen) && strchr("+", lock->name[length])))
			return true;
	}
	return !choice->locks.count;
}

static bool has_function(const struct contention *contention, uint32_t stack_id, const char *part)
{
	struct stack stack =
		stack_id == NO_STACK ? (struct stack){ 0 } : contention_stack(contention, stack_id);

	for (size_t i = 0; i < stack.count; i++) {
		struct frame_list names =
			locations_names(contention->session->locations, stack.locations[i]);

		for (size_t depth = 0; depth < names.count; depth++)
			if (names.frames[depth].function &&
			    strstr(names.frames[depth].function, part))
				return true;
	}
	return false;
}

static bool takes(const struct contention *contention, const struct lock_choice *choice,
		  const struct contention_key *key)
{
	const struct lock *lock = &contention->locks.items[key->lock];
	bool is_in_stack = !choice->functions.count;

	array_for_each (part, &choice->functions)
		is_in_stack = is_in_stack || has_function(contention, key->stack, *part);
	return (lock->process != NULL) == choice->of_futexes && takes_type(choice, key->type) &&
	       takes_lock(choice, lock) && is_in_stack;
}

static void add_member(const struct contention *contention, struct lock_row *row, uint32_t index)
{
	row->first = row->first ? row->first : contention_key(contention, index);
	lock_totals_add(&row->totals, &contention->totals.items[index]);
	array_push(&row->members, index);
}

struct lock_row lock_row_of_all(const struct contention *contention,
				const struct lock_choice *choice)
{
	struct lock_row row = { 0 };

	for (uint32_t index = 0; index < contention->totals.count; index++)
		if (takes(contention, choice, contention_key(contention, index)))
			add_member(contention, &row, index);
	return row;
}

static void describe_group(const struct contention *contention, const struct contention_key *key,
			   enum lock_grouping grouping, struct buffer *group)
{
	group->count = 0;
	if (grouping == BY_CALLER)
		buffer_format(group, "%u %s", key->caller, key->type);
	else if (grouping == BY_NAME)
		buffer_add_text(group, contention->locks.items[key->lock].name);
	else
		buffer_add_u64(group, grouping == BY_LOCK	    ? key->lock
				      : grouping == BY_THREAD	    ? (uintptr_t)key->thread
				      : grouping == BY_WAITER_STACK ? key->stack
								    : key->releaser);
}

static int largest_first(const void *left, const void *right, void *order)
{
	const struct lock_row *a = left, *b = right;
	enum lock_measure measure = *(enum lock_measure *)order;
	int result =
		COMPARE(lock_measure_of(&b->totals, measure), lock_measure_of(&a->totals, measure));

	return result ? result : COMPARE(*a->members.items, *b->members.items);
}

struct lock_rows lock_row_split(const struct contention *contention, const struct lock_row *whole,
				enum lock_grouping grouping, enum lock_measure order)
{
	struct lock_rows rows = { 0 };
	struct interner groups = { 0 };
	struct buffer group = { 0 };

	array_for_each (member, &whole->members) {
		describe_group(contention, contention_key(contention, *member), grouping, &group);

		uint32_t index = intern(&groups, group.items, group.count);

		array_grow_zeroed(&rows, index + (size_t)1);
		add_member(contention, &rows.items[index], *member);
	}
	qsort_r(array_reserve(&rows, 1), rows.count, sizeof *rows.items, largest_first, &order);
	interner_free(&groups);
	array_free(&group);
	return rows;
}

void lock_rows_free(struct lock_rows *rows)
{
	array_for_each (row, rows)
		array_free(&row->members);
	array_free(rows);
}
