#include "base/error.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

bool fail_va(Error *error, const char *format, va_list arguments) {
    if (!error->failed) {
        error->failed = true;
        vsnprintf(error->message, sizeof error->message, format, arguments);
    }
    return false;
}

bool fail(Error *error, const char *format, ...) {
    FAIL_WITH_ARGUMENTS(error, format);
    return false;
}

bool fail_at(Error *error, Place place, const char *format, ...) {
    if (!error->failed) {
        error->has_place = true;
        error->place = place;
    }
    FAIL_WITH_ARGUMENTS(error, format);
    return false;
}

bool fail_as(Error *error, ErrorKind kind, const char *format, ...) {
    if (!error->failed)
        error->kind = kind;
    FAIL_WITH_ARGUMENTS(error, format);
    return false;
}

bool fail_like(Error *error, const Error *cause) {
    if (!error->failed)
        *error = *cause;
    return false;
}

bool fail_errno(Error *error, const char *file) {
    return fail_as(error, ERROR_FROM_SYSTEM, "%s: %s", file, strerror(errno));
}

bool fail_memory(Error *error) {
    return fail_as(error, ERROR_OUT_OF_MEMORY, "out of memory");
}

void warning(const Warnings *warnings, const char *format, ...) {
    if (!warnings || !warnings->emit)
        return;
    char message[MESSAGE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    warnings->emit(warnings->context, message);
}
