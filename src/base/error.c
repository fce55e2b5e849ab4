#include "base/error.h"

#include <stdarg.h>
#include <stdio.h>

void error_set(struct error *error, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(error->message, sizeof error->message, format, arguments);
	va_end(arguments);
	error->blames_machine = false;
}

void notify(const struct notices *notices, const char *format, ...)
{
	struct error notice;
	va_list arguments;

	if (!notices)
		return;
	va_start(arguments, format);
	vsnprintf(notice.message, sizeof notice.message, format, arguments);
	va_end(arguments);
	notices->show(notices->context, notice.message);
}
