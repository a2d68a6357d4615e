/* The program's settings for malloc, which a library must leave to its host. */
#ifndef OC_CLI_HEAP_H
#define OC_CLI_HEAP_H

/* Page faults take half the time of a run that rewrites weights. So the heap keeps what is freed,
 * and its first part lies on huge pages. */
void oc_prepare_heap(void);

#endif
