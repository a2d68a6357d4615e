/* A host program may have chosen a locale with a decimal comma, or with other letter cases. */
#ifndef OC_BASE_C_LOCALE_H
#define OC_BASE_C_LOCALE_H

#include <locale.h>

/* Affects the calling thread alone. Returns the locale to go back to. */
static inline locale_t oc_enter_c_locale(void) {
    return uselocale(newlocale(LC_ALL_MASK, "C", (locale_t)0));
}

static inline void oc_leave_c_locale(locale_t previous) {
    freelocale(uselocale(previous));
}

#endif
