/* Loads the BPF program that copies whole stacks. */
#pragma once

#include "capture/event_list.h"

/* Of a stack whose top cannot be told, such as a coroutine's, no more than this is copied. */
enum { MOST_BYTES_WITHOUT_TOP = 1024 * 1024 };

struct stack_copier_settings {
	int cpu_limit;
	uint32_t most_bytes;
	uint32_t kinds; /* a bit for each enum event_kind that it will serve */
	bool takes_all_tasks;
};

struct stack_copier;

/* On failure the error completes the sentence "BPF was not used, because". */
struct stack_copier *stack_copier_new(const struct stack_copier_settings *settings,
				      struct error *error);

/* Opens the event through which the program writes on one CPU, disabled. Returns it, or -1 with
 * errno set. */
int stack_copier_open_outlet(struct stack_copier *copier, int cpu);

/* On a tracepoint or uprobe, the program runs for every task. Unless it takes them all, it copies
 * the stacks of those that have an event with this mark. */
void stack_copier_mark(const struct stack_copier *copier, struct perf_event_attr *attr);

/* Makes the program run at each sample of an event, and of those that inherit it or share its
 * tracepoint. */
bool stack_copier_attach(struct stack_copier *copier, int event_fd, enum event_kind kind);

void stack_copier_free(struct stack_copier *copier);
