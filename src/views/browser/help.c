#include "views/browser/help.h"

#define MOVING "Up, Down, PgUp, PgDn, Space, Home, End   move\nRight, Left   scroll sideways\n"

const char help_for_rows[] =
	MOVING "Enter, +      open or close a row or a branch\n"
	       "e, c          open or close all of this row\n"
	       "E, C          open or close all rows\n"
	       "g             switch between callees and callers\n"
	       "a             annotate this function\n"
	       "/             show only the functions whose names have some text\n"
	       "t             zoom to a thread, or out again\n"
	       "d             zoom to this binary, or out again\n"
	       "k             zoom to the kernel, or out again\n"
	       "Esc, Left     zoom out\n"
	       "Tab, S-Tab    the next or the previous event\n"
	       "i             what the recording says about itself\n"
	       "w             warnings\n"
	       "q             quit\n"
	       "\n"
	       "Children      A function's share of all samples, with all that it calls.\n"
	       "Self          Its own share. Without Children, it is called Overhead.\n";

const char help_for_live_rows[] = "f             freeze the display, or let it go on\n"
				  "z             forget all samples so far\n";

const char help_for_code[] =
	MOVING "H             go to the hottest instruction\n"
	       "Tab, S-Tab    go to the next colder or hotter one\n"
	       "Enter         follow a jump or a call\n"
	       "s             show or hide the source\n"
	       "t             switch between percent, samples and period\n"
	       "/, n, N       search, and go to the next or the previous match\n"
	       "q, Esc, Left  go back\n"
	       "\n";
