/* Not every file system has owners and modes, and only root may give a file away. So a file starts
 * as its owner's alone, and a call that fails leaves it less readable, never more. */
#include "io/access.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/limits.h>
#include <stddef.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

/* Where a file has this list, the group's bits of its mode are only a bound on what it grants. */
static const char access_list[] = "system.posix_acl_access";

void oc_audience_narrow(oc_audience *audience, const char *path) {
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode))
        return;
    if (!(status.st_mode & S_IRGRP))
        audience->withheld |= S_IRWXG | S_IRWXO;
    if (status.st_mode & S_IROTH)
        return;
    audience->withheld |= S_IRWXO;
    if ((audience->has_group && audience->group != status.st_gid) ||
        getxattr(path, access_list, NULL, 0) > 0)
        audience->withheld |= S_IRWXG;
    audience->has_group = true;
    audience->group = status.st_gid;
}

oc_audience oc_audience_of_both(oc_audience a, oc_audience b) {
    oc_audience both = a.has_group ? a : b;
    both.withheld = a.withheld | b.withheld;
    if (a.has_group && b.has_group && a.group != b.group)
        both.withheld |= S_IRWXG;
    /* The file that is replaced may be the more public of the two. */
    both.binds_old_files = a.binds_old_files || b.binds_old_files || both.withheld != a.withheld ||
                           both.withheld != b.withheld;
    return both;
}

/* Replaces the list that the file has inherited from its folder. */
static bool copy_access_list(int file, const char *like) {
    char list[XATTR_SIZE_MAX];
    ssize_t size = like ? getxattr(like, access_list, list, sizeof list) : 0;
    if (size > 0)
        return fsetxattr(file, access_list, list, (size_t)size, 0) == 0;
    return fremovexattr(file, access_list) == 0 || errno == ENODATA || errno == ENOTSUP;
}

/* The mode that the umask and the folder give a new file. No call reads the umask without setting
 * it for all threads. */
static bool find_usual_mode(const char *path, mode_t *mode) {
    int file = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, DEFFILEMODE);
    struct stat status;
    if (file < 0)
        return false;
    *mode = fstat(file, &status) == 0 ? status.st_mode : S_IRUSR | S_IWUSR;
    close(file);
    return unlink(path) == 0;
}

int oc_create_file(const char *path, const char *like, oc_audience audience) {
    enum { FLAGS = O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC };
    bool is_for_group = audience.has_group && !(audience.withheld & S_IRWXG);
    if (!like && !is_for_group)
        return open(path, FLAGS, DEFFILEMODE & ~audience.withheld);
    struct stat wanted = {.st_uid = (uid_t)-1, .st_gid = audience.group};
    if (like ? stat(like, &wanted) != 0 : !find_usual_mode(path, &wanted.st_mode))
        return -1;
    int file = open(path, FLAGS, S_IRUSR | S_IWUSR);
    if (file < 0)
        return -1;
    mode_t mode = wanted.st_mode & ACCESSPERMS & ~audience.withheld;
    bool drops_list = like && audience.withheld && getxattr(like, access_list, NULL, 0) > 0;
    if (drops_list || (is_for_group && audience.group != wanted.st_gid))
        mode &= ~S_IRWXG;
    /* Another group than the one that was meant gets no more than everybody. */
    if (fchown(file, (uid_t)-1, wanted.st_gid) != 0 ||
        !copy_access_list(file, audience.withheld ? NULL : like))
        mode &= ~S_IRWXG | (mode & S_IRWXO) << 3;
    (void)fchmod(file, mode);
    (void)!fchown(file, wanted.st_uid, (gid_t)-1);
    return file;
}
