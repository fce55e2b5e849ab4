#pragma once

#include "base/walk_hints.h"
#include "unwind/arch/rule.h"

/* The rule in the form that BPF follows, without its key. */
struct frame_hint hint_of_rule(const struct unwind_rule *rule, const struct arch *arch);
