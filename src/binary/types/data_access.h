/* The type that an access touches, and where in it. Each answer lasts as long as the binary is
 * open. */
#pragma once

#include "binary/binary.h"
#include "binary/types/data_type.h"

struct data_access {
	const struct data_type *type; /* NULL if it is not known */
	uint64_t offset;
	const struct binary *binary; /* that describes it */
	bool is_of_stack; /* a push, a pop, a call or a return */
};

/* By the address that its own tables have. */
struct data_access data_access_of_static(struct binary *binary, uint64_t address);

struct data_access data_access_of_instruction(struct binary *binary, uint64_t offset);

void data_accesses_free(struct data_accesses *accesses);
