/* What happens when even the memory for bookkeeping cannot be had. */
#ifndef OC_BASE_EXHAUSTION_H
#define OC_BASE_EXHAUSTION_H

/* For a program that can end better than by abort(), which follows if `handler` returns. Set it
 * before any thread starts. */
void oc_on_exhaustion(void (*handler)(void));

#endif
