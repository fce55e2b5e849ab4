#include "runtime/common/places.h"

enum { MOST_FUNCTIONS = 1 << 21 };

uint32_t places_add_function(struct places *places, struct language_function function)
{
	const uint32_t numbers[] = { function.language, function.is_stand_in, function.line };
	struct buffer key = { 0 };

	buffer_add(&key, numbers, sizeof numbers);
	buffer_add_padded(&key, function.name, 1);
	buffer_add_text(&key, function.file);

	uint32_t index = places->functions.count < MOST_FUNCTIONS
				 ? intern(&places->function_keys, key.items, key.count)
				 : interner_find(&places->function_keys, key.items, key.count);

	array_free(&key);
	if (index == places->functions.count) {
		function.name = (const char *)places->function_keys.values.items[index].bytes +
				sizeof numbers;
		function.file = function.name + strlen(function.name) + 1;
		array_push(&places->functions, function);
	}
	return index == MAP_ABSENT ? 0 : index + 1;
}

uint32_t places_add(struct places *places, struct language_place place)
{
	if (!place.function || place.inlined_in == PLACE_CUT || places->all.count == MOST_PLACES)
		return PLACE_CUT;

	uint32_t index = map_number(&places->by_place, (uint64_t)place.function << 32 | place.line,
				    place.inlined_in, places->all.count);

	if (index == places->all.count)
		array_push(&places->all, place);
	return index + 1;
}

uint32_t places_add_stand_in(struct places *places, enum language language, const char *name)
{
	const struct language_function function = { name, "", 0, language, .is_stand_in = true };

	return places_add(places, (struct language_place){
					  .function = places_add_function(places, function) });
}

void places_store(struct places *places, const struct recording *recording, struct buffer *out)
{
	for (size_t *done = &places->functions_stored; *done < places->functions.count; ++*done)
		language_function_encode(recording, out, (uint32_t)*done + 1,
					 &places->functions.items[*done]);
	for (size_t *done = &places->places_stored; *done < places->all.count; ++*done)
		language_place_encode(recording, out, (uint32_t)*done + 1,
				      &places->all.items[*done]);
}

void places_free(struct places *places)
{
	interner_free(&places->function_keys);
	array_free(&places->functions);
	map_free(&places->by_place);
	array_free(&places->all);
}
