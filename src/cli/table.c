/* Tables on a terminal. */
#include "cli/cli.h"

#include <utf8proc.h>

/* The text has been escaped, so it is valid UTF-8. */
static size_t width_of(const char *text) {
    size_t width = 0;
    for (utf8proc_int32_t code = 0; *text; width += (size_t)utf8proc_charwidth(code))
        text += utf8proc_iterate((const utf8proc_uint8_t *)text, -1, &code);
    return width;
}

void oc_cli_print_table(const char *const *cells, size_t count, size_t columns, size_t left) {
    oc_arena arena = {0};
    const char **shown = OC_NEW_ARRAY(&arena, const char *, count);
    size_t *widths = OC_NEW_ARRAY(&arena, size_t, columns);
    for (size_t i = 0; i < count; i++) {
        shown[i] = oc_escape(&arena, cells[i]);
        if (width_of(shown[i]) > widths[i % columns])
            widths[i % columns] = width_of(shown[i]);
    }
    for (size_t i = 0; i < count; i++) {
        size_t column = i % columns;
        int padding = (int)(widths[column] - width_of(shown[i]));
        bool is_last = column + 1 == columns;
        if (column < left)
            printf("%s%*s", shown[i], is_last ? 0 : padding, "");
        else
            printf("%*s%s", padding, "", shown[i]);
        fputs(is_last ? "\n" : "  ", stdout);
    }
    oc_arena_clear(&arena);
}
