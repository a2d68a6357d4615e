/* Writes HTML in which text stays text. */
#ifndef OC_VIEW_HTML_H
#define OC_VIEW_HTML_H

#include "base/text.h"

/* Fit for an element's content and for a quoted attribute. */
const char *oc_html_escape(oc_arena *arena, const char *text);
/* <tag>text</tag> */
void oc_html_element(oc_text *html, const char *tag, const char *text);
/* A row of `tag` cells, which end in NULL. */
void oc_html_row(oc_text *html, const char *tag, const char *const *cells);

#define OC_HTML_ROW(html, tag, ...) oc_html_row(html, tag, (const char *const[]){__VA_ARGS__, NULL})

#endif
