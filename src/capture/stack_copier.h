/* Loads the BPF program that copies whole stacks. */
#pragma once

#include "base/error.h"

#include <stdint.h>

/* Of a stack whose top cannot be told, such as a coroutine's, no more than this is copied. */
enum { MOST_BYTES_WITHOUT_TOP = 1024 * 1024 };

struct stack_copier;

/* On failure the error completes the sentence "BPF was not used, because". */
struct stack_copier *stack_copier_new(int cpu_limit, uint32_t most_bytes, struct error *error);

/* Opens the event through which the program writes on one CPU. Returns it, or -1 with errno set. */
int stack_copier_open_outlet(struct stack_copier *copier, int cpu);

/* Makes the program run at each sample of an event, and of those that inherit it. */
bool stack_copier_attach(struct stack_copier *copier, int event_fd);

void stack_copier_free(struct stack_copier *copier);
