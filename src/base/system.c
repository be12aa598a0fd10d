#include "system.h"

#include "host.h"

#include <sys/auxv.h>
#include <sys/mman.h>
#include <unistd.h>

GPUC__EXTERN int gpuc__clock_gettime(int, void *) GPUC__LIBC(clock_gettime);
GPUC__EXTERN int gpuc__flock(int, int) GPUC__LIBC(flock);
GPUC__EXTERN int gpuc__descriptor_of(FILE *) GPUC__LIBC(fileno);
GPUC__EXTERN int gpuc__ftruncate(int, long) GPUC__LIBC(ftruncate);
GPUC__EXTERN int gpuc__usleep(unsigned) GPUC__LIBC(usleep);
GPUC__EXTERN int gpuc__madvise(void *, size_t, int) GPUC__LIBC(madvise);
GPUC__EXTERN int gpuc__sched_getaffinity(int, size_t, void *) GPUC__LIBC(sched_getaffinity);

enum {
    GPUC__MAP_ANONYMOUS = 0x20,
    GPUC__MADV_HUGEPAGE = 14,
    GPUC__MADV_WIPEONFORK = 18,
    GPUC__HUGE_PAGE = 2 << 20,
    GPUC__LINE_SIZE = 1024
};

GPUC__SHARED const char *gpuc__environment(const char *name)
{
    const char *value = getauxval(AT_SECURE) ? NULL : getenv(name);
    return value && *value ? value : NULL;
}

/* Copies the rest of the file's first line that contains `key`. */
static bool gpuc__find_line(const char *path, const char *key, char *rest, size_t size)
{
    FILE *file = fopen(path, "re");
    if (!file)
        return false;
    char line[GPUC__LINE_SIZE];
    const char *found = NULL;
    while (!found && fgets(line, sizeof line, file))
        found = strstr(line, key);
    fclose(file);
    if (found) {
        found += strlen(key);
        snprintf(rest, size, "%.*s", (int)strcspn(found, "\n"), found);
    }
    return found != NULL;
}

/* The number in column `column` after `key`; 0 for anything else, such as "max" and -1. */
static uint64_t gpuc__find_number(const char *folder, const char *name, const char *key, int column)
{
    char path[2 * GPUC__LINE_SIZE], text[64];
    snprintf(path, sizeof path, "%s/%s", folder, name);
    if (!gpuc__find_line(path, key, text, sizeof text))
        return 0;
    const char *at = column ? strchr(text, ' ') : text;
    const long long number = at ? strtoll(at, NULL, 10) : 0;
    return number > 0 ? (uint64_t)number : 0;
}

/* The least that `limit` finds, 0 aside, in this process's cgroups of both versions and in their
 * ancestors. The walk ends at the mount point, which is all that a container may see. */
static uint64_t gpuc__cgroup_least(const char *controller, uint64_t (*limit)(const char *folder))
{
    const char *const list = "/proc/self/cgroup";
    uint64_t least = UINT64_MAX;
    for (int version = 1; version <= 2; version++) {
        char key[32], line[GPUC__LINE_SIZE / 2], folder[GPUC__LINE_SIZE];
        snprintf(key, sizeof key, version == 1 ? ":%s:" : "0::", controller);
        if (!gpuc__find_line(list, key, line, sizeof line) &&
            (version == 2 || !gpuc__find_line(list, ":cpu,cpuacct:", line, sizeof line)))
            continue;
        for (char *end = line + strlen(line); end; end = strrchr(line, '/')) {
            *end = '\0';
            snprintf(folder, sizeof folder, "/sys/fs/cgroup/%s%s", version == 1 ? controller : ".",
                     line);
            const uint64_t found = limit(folder);
            least = found ? gpuc__min(least, found) : least;
        }
    }
    return least;
}

static uint64_t gpuc__cgroup_processors(const char *folder)
{
    const uint64_t quota = gpuc__find_number(folder, "cpu.max", "", 0) |
                           gpuc__find_number(folder, "cpu.cfs_quota_us", "", 0);
    const uint64_t period = gpuc__find_number(folder, "cpu.max", "", 1) |
                            gpuc__find_number(folder, "cpu.cfs_period_us", "", 0);
    return period ? gpuc__divide_up(quota, period) : 0;
}

static uint64_t gpuc__cgroup_memory(const char *folder)
{
    return gpuc__find_number(folder, "memory.max", "", 0) |
           gpuc__find_number(folder, "memory.limit_in_bytes", "", 0);
}

static uint64_t gpuc__cgroup_headroom(const char *folder)
{
    const uint64_t limit = gpuc__cgroup_memory(folder);
    /* The cgroup's usage counts cached files, which give way; anonymous memory does not. */
    const uint64_t used = gpuc__max(gpuc__find_number(folder, "memory.stat", "anon ", 0),
                                    gpuc__find_number(folder, "memory.stat", "total_rss ", 0));
    return limit > used ? limit - used : limit != 0;
}

GPUC__SHARED uint32_t gpuc__processor_count(void)
{
    uint64_t mask[128] = {0}, count = 0;
    gpuc__sched_getaffinity(0, sizeof mask, mask);
    for (size_t i = 0; i < GPUC__LENGTH(mask); i++)
        count += (uint64_t)__builtin_popcountll(mask[i]);
    return (uint32_t)gpuc__max(
        1, gpuc__min(count, gpuc__cgroup_least("cpu", gpuc__cgroup_processors)));
}

GPUC__SHARED void gpuc__processor_name(char *name, size_t size)
{
    if (!gpuc__find_line("/proc/cpuinfo", "model name\t: ", name, size))
        snprintf(name, size, "CPU");
}

GPUC__SHARED uint64_t gpuc__cache_bytes(void)
{
    const char *const folder = "/sys/devices/system/cpu/cpu0/cache";
    const uint64_t kibibytes = gpuc__max(gpuc__find_number(folder, "index3/size", "", 0),
                                         gpuc__find_number(folder, "index2/size", "", 0));
    return kibibytes ? kibibytes << 10 : 8 << 20;
}

GPUC__SHARED void gpuc__host_memory(uint64_t *available, uint64_t *total)
{
    *total = gpuc__min(gpuc__find_number("/proc", "meminfo", "MemTotal:", 0) << 10,
                       gpuc__cgroup_least("memory", gpuc__cgroup_memory));
    *available = gpuc__min(gpuc__find_number("/proc", "meminfo", "MemAvailable:", 0) << 10,
                           gpuc__cgroup_least("memory", gpuc__cgroup_headroom));
}

static char *gpuc__map_pages(uint64_t bytes)
{
    void *pages =
        mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | GPUC__MAP_ANONYMOUS, -1, 0);
    return pages == MAP_FAILED ? NULL : (char *)pages;
}

GPUC__SHARED uint64_t gpuc__nanoseconds(void)
{
    enum { MONOTONIC = 1 };
    uint64_t time[2] = {0, 0}; /* a struct timespec */
    gpuc__clock_gettime(MONOTONIC, time);
    return time[0] * 1000000000 + time[1];
}

GPUC__SHARED void gpuc__doze(void)
{
    gpuc__usleep(50);
}

GPUC__SHARED FILE *gpuc__open_locked(const char *path)
{
    enum { EXCLUSIVE = 2 };
    FILE *file = fopen(path, "a+e");
    if (file) {
        gpuc__flock(gpuc__descriptor_of(file), EXCLUSIVE);
        rewind(file);
    }
    return file;
}

GPUC__SHARED bool gpuc__shorten_file(FILE *file, long bytes)
{
    return !gpuc__ftruncate(gpuc__descriptor_of(file), bytes);
}

/* Its id, and the tick at which it started: the twentieth field after its name. */
GPUC__SHARED gpuc__run_name gpuc__this_run(void)
{
    char status[1024];
    const char *field = gpuc__find_line("/proc/self/stat", "(", status, sizeof status)
                            ? strrchr(status, ')')
                            : NULL;
    for (int i = 0; field && i < 20; i++)
        field = strchr(field + 1, ' ');
    gpuc__run_name name;
    snprintf(name.text, sizeof name.text, "%d.%llu", (int)getpid(),
             field ? strtoull(field, NULL, 10) : 0);
    return name;
}

GPUC__SHARED void *gpuc__map(uint64_t bytes)
{
    /* Only aligned ranges get huge pages, so map one more and trim both ends. */
    char *pages = gpuc__map_pages(gpuc__extent(bytes, 1, GPUC__HUGE_PAGE));
    if (!pages) {
        gpuc__set_error(GPUC_ERROR_MEMORY, "cannot map %" PRIu64 " bytes of host memory", bytes);
        return NULL;
    }
    const size_t lead = -(uintptr_t)pages % GPUC__HUGE_PAGE;
    const size_t kept = gpuc__round_up(bytes, (uint64_t)sysconf(_SC_PAGESIZE));
    if (lead)
        munmap(pages, lead);
    munmap(pages + lead + kept, GPUC__HUGE_PAGE - lead);
    gpuc__madvise(pages + lead, kept, GPUC__MADV_HUGEPAGE);
    return pages + lead;
}

GPUC__SHARED void gpuc__unmap(void *memory, uint64_t bytes)
{
    munmap(memory, bytes);
}

GPUC__SHARED void gpuc__fork_mark_set(gpuc__fork_mark *mark)
{
    mark->process = getpid();
    mark->page = (int *)(void *)gpuc__map_pages(sizeof(int));
    if (mark->page && gpuc__madvise(mark->page, sizeof(int), GPUC__MADV_WIPEONFORK))
        gpuc__fork_mark_clear(mark);
    if (mark->page)
        *mark->page = 1;
}

GPUC__SHARED void gpuc__fork_mark_clear(gpuc__fork_mark *mark)
{
    if (mark->page)
        munmap(mark->page, sizeof(int));
    mark->page = NULL;
}

GPUC__SHARED bool gpuc__forked(const gpuc__fork_mark *mark)
{
    return mark->page ? !*mark->page : getpid() != mark->process;
}
