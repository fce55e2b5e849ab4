/* Turns what a recorder was asked for into the events and records that it will have. */
#pragma once

#include "record/recorder/recorder.h"

/* Fails if the settings contradict each other, or this machine. */
bool recorder_settle(struct recorder *recorder, char **command, struct error *error);
