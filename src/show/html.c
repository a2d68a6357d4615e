/* Writes HTML in which text stays text. */
#include "show/page.h"

const char *oc_html_escape(oc_arena *arena, const char *text) {
    oc_text escaped = {arena};
    for (const char *c = oc_escape(arena, text); *c; c++) {
        if (strchr("&<>\"'", *c))
            oc_text_format(&escaped, "&#%d;", *c);
        else
            oc_text_append(&escaped, c, 1);
    }
    return oc_text_string(&escaped);
}

void oc_html_element(oc_text *html, const char *tag, const char *text) {
    oc_text_format(html, "<%s>%s</%s>", tag, oc_html_escape(html->arena, text), tag);
}

void oc_html_row(oc_text *html, const char *tag, const char *const *cells) {
    oc_text_add(html, "<tr>");
    for (; *cells; cells++)
        oc_html_element(html, tag, *cells);
    oc_text_add(html, "</tr>\n");
}
