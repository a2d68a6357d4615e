#include "onnxclean/error.h"

#include "base/c_locale.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

bool oc_fail(oc_error *error, oc_status status, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    error->status = status;
    locale_t previous = oc_enter_c_locale();
    vsnprintf(error->message, sizeof error->message, format, arguments);
    oc_leave_c_locale(previous);
    va_end(arguments);
    return false;
}

bool oc_fail_within(oc_error *error, const char *format, ...) {
    char context[sizeof error->message / 2];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(context, sizeof context, format, arguments);
    va_end(arguments);

    /* When it does not all fit, the cause matters more than the outer contexts. */
    oc_error cause = *error;
    if (strlen(context) + 2 + strlen(cause.message) >= sizeof cause.message)
        return false;
    return oc_fail(error, cause.status, "%s: %s", context, cause.message);
}
