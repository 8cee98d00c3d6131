#include "metadata/xml.h"

#include <string.h>

#define SPACE " \t\r\n"

const char *xml_next_element(const char *text, const char *name) {
    while ((text = strchr(text, '<'))) {
        size_t length = strcspn(++text, SPACE "/<>"), wanted = strlen(name);
        text += length;
        if (length >= wanted && strncmp(text - wanted, name, wanted) == 0 &&
            (length == wanted || *(text - wanted - 1) == ':'))
            return text;
    }
    return NULL;
}

const char *xml_attribute(const char *element, const char *name) {
    for (;;) {
        element += strspn(element, SPACE);
        size_t length = strcspn(element, SPACE "=<>");
        const char *quote = element + length + strspn(element + length, SPACE "=");
        if (*quote != '"' && *quote != '\'')
            return "";
        if (length == strlen(name) && strncmp(element, name, length) == 0)
            return quote + 1;
        element = strchr(quote + 1, *quote);
        if (!element)
            return "";
        element++;
    }
}
