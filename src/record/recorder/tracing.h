/* What a recorder does for a hardware trace. Each does nothing in a recording without one. */
#pragma once

#include "record/recorder/recorder.h"

bool tracing_settle(struct recorder *recorder, struct error *error);

/* Stores what a decoder needs first. */
void tracing_describe(struct recorder *recorder);
void tracing_start(struct recorder *recorder);

/* The events of that name have been turned on or off. */
void tracing_note_switch(struct recorder *recorder, const char *name, bool on);

/* These add to the output's traces. */
void tracing_read(struct recorder *recorder);
void tracing_take_snapshot(struct recorder *recorder);
void tracing_read_last(struct recorder *recorder);
