/* Adds the events that stat's metrics need, and tells them about this machine. */
#pragma once

#include "commands/stat/stat_options.h"

bool stat_metrics_add(struct stat_settings *settings, struct error *error);
