/* The cgroup's limits, read from files that stand in for the kernel's. */
#define _GNU_SOURCE
#include "../support/tap.h"

#include <string.h>

/* Pairs of a path and its text, ended by NULL. */
static const char *const *files;

static FILE *open_stand_in(const char *path, const char *mode)
{
    for (const char *const *file = files; *file; file += 2)
        if (!strcmp(file[0], path))
            return fmemopen((void *)file[1], strlen(file[1]), mode);
    return NULL;
}

#define fopen open_stand_in
#include "../../src/base/error.c"
#include "../../src/base/system.c"

#define FILES(...) (files = (const char *const[]){__VA_ARGS__, NULL})
#define LIST "/proc/self/cgroup"
#define UNIFIED "/sys/fs/cgroup/."

static uint64_t quota(void)
{
    return gpuc__cgroup_least("cpu", gpuc__cgroup_processors);
}

// NOLINTBEGIN(bugprone-suspicious-missing-comma): a path is joined to its folder
int main(void)
{
    FILES(LIST, "0::/a/b\n", UNIFIED "/a/b/cpu.max", "max 100000\n");
    tap_ok(quota() == UINT64_MAX, "no quota is no limit");
    FILES(LIST, "0::/a/b\n", UNIFIED "/a/b/cpu.max", "250000 100000\n");
    tap_ok(quota() == 3, "a part of a processor counts as one");
    FILES(LIST, "0::/a/b\n", UNIFIED "/a/b/cpu.max", "800000 100000\n", UNIFIED "/a/cpu.max",
          "200000 50000\n");
    tap_ok(quota() == 4, "an ancestor's quota binds");
    FILES(LIST, "0::/not/mounted\n", UNIFIED "/cpu.max", "50000 100000\n");
    tap_ok(quota() == 1 && gpuc__processor_count() == 1, "a container sees only the mount point");
    FILES(LIST, "5:cpuset:/\n4:cpu,cpuacct:/job\n0::/\n", "/sys/fs/cgroup/cpu/job/cpu.cfs_quota_us",
          "600000\n", "/sys/fs/cgroup/cpu/job/cpu.cfs_period_us", "100000\n",
          "/sys/fs/cgroup/cpu/cpu.cfs_quota_us", "-1\n", "/sys/fs/cgroup/cpu/cpu.cfs_period_us",
          "100000\n");
    tap_ok(quota() == 6, "version 1");

    uint64_t available, total;
    FILES("/proc/meminfo", "MemTotal:  1000 kB\nMemFree: 1 kB\nMemAvailable:  600 kB\n");
    gpuc__host_memory(&available, &total);
    tap_ok(available == 600 << 10 && total == 1000 << 10, "memory with no cgroup");
    FILES("/proc/meminfo", "MemTotal:  1000 kB\nMemAvailable:  600 kB\n", LIST, "0::/\n",
          UNIFIED "/memory.max", "5000\n", UNIFIED "/memory.stat", "anon 1200\nfile 3000\n");
    gpuc__host_memory(&available, &total);
    tap_ok(available == 3800 && total == 5000, "memory within a limit, cached files aside");
    return tap_done();
}
// NOLINTEND(bugprone-suspicious-missing-comma)
