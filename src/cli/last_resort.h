/* Ends the program cleanly where no error can be returned: when memory runs out, when a mapped
 * file shrinks, and on a signal to stop. Temporary files are removed. */
#ifndef OC_CLI_LAST_RESORT_H
#define OC_CLI_LAST_RESORT_H

void oc_prepare_last_resort(void);
/* From now on, such a failure gives the status 0 if the file at `path` has been replaced. */
void oc_last_resort_watch(const char *path);

#endif
