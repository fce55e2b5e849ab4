#include "runtime/hotspot/scopes.h"

#include "binary/source_frames.h"
#include "runtime/hotspot/packed.h"

struct pc_description {
	int32_t offset; /* from the first instruction */
	uint32_t scope, objects, flags;
};

/* The first that is past `address`. The table starts and ends with one that has no scope. */
static struct pc_description description_after(const struct blob *blob, uint64_t address)
{
	size_t count = blob->pcs.left / sizeof(struct pc_description), low = 0;
	struct pc_description found = { 0 }, middle;

	for (size_t high = count; low < high;) {
		size_t index = low + (high - low) / 2;

		memcpy(&middle, blob->pcs.at + index * sizeof middle, sizeof middle);
		if (middle.offset > (int64_t)(address - blob->code)) {
			found = middle;
			high = index;
		} else {
			low = index + 1;
		}
	}
	return found;
}

bool scopes_exist(const struct blob *blob)
{
	return blob->pcs.left > 2 * sizeof(struct pc_description);
}

bool scopes_describe(const struct blob *blob, uint64_t pc)
{
	struct pc_description description = description_after(blob, pc - 1);

	return description.scope && blob->code + (uint64_t)description.offset == pc;
}

struct scope {
	uint32_t caller; /* its offset, or 0 */
	uint64_t method;
	int64_t index; /* of the bytecode */
};

static struct scope read_scope(const struct vm_layout *layout, const struct blob *blob,
			       uint32_t offset)
{
	struct cursor bytes = blob->scopes, methods = blob->metadata;

	cursor_take(&bytes, offset);

	struct scope scope = { .caller = packed_unsigned(layout, &bytes) };

	cursor_take(&methods, (packed_unsigned(layout, &bytes) - UINT64_C(1)) * sizeof(uint64_t));
	scope.method = cursor_u64(&methods);
	scope.index = (int64_t)packed_unsigned(layout, &bytes) - 1;
	return scope;
}

uint32_t scopes_place(struct methods *methods, const struct blob *blob, uint64_t address)
{
	struct scope scopes[MOST_SOURCE_FRAMES];
	uint32_t offset = address < blob->frame_complete && !blob->is_entered_midway
				  ? 0
				  : description_after(blob, address).scope;
	uint32_t place = 0;
	size_t count = 0;

	if (!offset) {
		const struct method *method = methods_find(methods, blob->method);

		return address < blob->frame_complete
			       ? methods_place(methods, method, 0, 0)
			       : places_add(
					 &methods->jvm->context->places,
					 (struct language_place){ .function = method->function });
	}
	for (; offset && count < COUNT_OF(scopes); offset = scopes[count++].caller)
		scopes[count] = read_scope(methods->layout, blob, offset);
	if (offset || scopes[count - 1].method != blob->method)
		return PLACE_CUT;
	while (count--)
		place = methods_place(methods, methods_find(methods, scopes[count].method),
				      scopes[count].index, place);
	return place;
}
