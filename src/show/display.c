#include "show/display.h"

#include <stdlib.h>
#include <utf8proc.h>

void oc_show_line(const oc_display *display, oc_tone tone, const char *format, ...) {
    oc_arena arena = {0};
    va_list arguments;
    va_start(arguments, format);
    const char *line = oc_arena_vformat(&arena, format, arguments);
    va_end(arguments);
    display->put(display->context, tone, oc_escape(&arena, line));
    oc_arena_clear(&arena);
}

void oc_show_json(const oc_display *display, json_t *json) {
    char *text = oc_json_finish(json);
    display->put(display->context, OC_TONE_PLAIN, oc_or_empty(text));
    free(text);
}

void oc_show_list(const oc_display *display, oc_tone tone, const char *heading,
                  const char *const *items, size_t count) {
    oc_text line = {&(oc_arena){0}};
    for (size_t i = 0; i < count; i++)
        oc_text_format(&line, "%s%s", i ? ", " : "", items[i]);
    if (count)
        oc_show_line(display, tone, "%s: %s", heading, line.bytes);
    oc_arena_clear(line.arena);
}

void oc_add_row(oc_text_table *table, const char *const *cells) {
    for (table->columns = 0; cells[table->columns]; table->columns++)
        OC_PUSH(table->arena, table->cells, oc_escape(table->arena, cells[table->columns]));
}

/* The text has been escaped, so it is valid UTF-8. */
static size_t width_of(const char *text) {
    size_t width = 0;
    for (utf8proc_int32_t code = 0; *text; width += (size_t)utf8proc_charwidth(code))
        text += utf8proc_iterate((const utf8proc_uint8_t *)text, -1, &code);
    return width;
}

void oc_show_table(const oc_display *display, const oc_text_table *table) {
    const char *const *cells = table->cells.items;
    size_t columns = table->columns, *widths = OC_NEW_ARRAY(table->arena, size_t, columns);
    for (size_t i = 0; i < table->cells.count; i++)
        if (width_of(cells[i]) > widths[i % columns])
            widths[i % columns] = width_of(cells[i]);
    for (oc_text line = {table->arena}; cells < table->cells.items + table->cells.count;
         cells += columns, line.size = 0) {
        for (size_t i = 0; i < columns; i++) {
            int padding = (int)(widths[i] - width_of(cells[i]));
            bool is_text = i < table->left, is_last = i + 1 == columns;
            oc_text_format(&line, "%*s%s%*s", is_text ? 0 : padding, "", cells[i],
                           is_last ? 0 : 2 + is_text * padding, "");
        }
        display->put(display->context, OC_TONE_PLAIN, line.bytes);
    }
}
