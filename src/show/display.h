/* What all that is shown on a display shares. */
#ifndef OC_SHOW_DISPLAY_H
#define OC_SHOW_DISPLAY_H

#include "base/json.h"
#include "base/text.h"
#include "onnxclean/show.h"

typedef OC_VECTOR(const char *) oc_lines;

#define OC_SHOW(display, ...) oc_show_line(display, OC_TONE_PLAIN, __VA_ARGS__)
/* Takes over the reference. */
void oc_show_json(const oc_display *display, json_t *json);
/* The heading and then the items, with commas; nothing if there are none. */
void oc_show_list(const oc_display *display, oc_tone tone, const char *heading,
                  const char *const *items, size_t count);

/* Start with `{arena, left}`: that many columns are text, and the others numbers. */
typedef struct {
    oc_arena *arena;
    size_t left, columns;
    oc_lines cells;
} oc_text_table;

#define OC_ADD_ROW(table, ...) oc_add_row(table, (const char *const[]){__VA_ARGS__, NULL})
void oc_add_row(oc_text_table *table, const char *const *cells);
void oc_show_table(const oc_display *display, const oc_text_table *table);

/* "verified: largest error ...", or the other verdicts with their reason. */
const char *oc_verdict_line(oc_arena *arena, const oc_comparison *comparison, const char *reason);
extern const char *const oc_rename_kinds[];

#endif
