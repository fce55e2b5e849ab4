#pragma once

extern const char help_for_rows[], help_for_live_rows[], help_for_code[];
