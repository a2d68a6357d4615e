/* Who may read a file. What is made from a private file must be private too. */
#ifndef OC_IO_ACCESS_H
#define OC_IO_ACCESS_H

#include <stdbool.h>
#include <sys/types.h>

/* Those who can read every one of some files. Zeroed, it is everybody. */
typedef struct {
    mode_t withheld; /* S_IRWXG, S_IRWXO or both */
    bool has_group;  /* whether a file is open to its group only if that is `group` */
    gid_t group;
    bool binds_old_files; /* which otherwise keep their permissions when they are replaced */
} oc_audience;

/* Takes out those who cannot read `path`, if that is a regular file. */
void oc_audience_narrow(oc_audience *audience, const char *path);
oc_audience oc_audience_of_both(oc_audience a, oc_audience b);

/* Creates a file for writing, as open() does. Nobody outside `audience` can open it at any time.
 * It takes the owner, group and permissions of the file `like`, or follows the umask if that is
 * NULL. */
int oc_create_file(const char *path, const char *like, oc_audience audience);

#endif
