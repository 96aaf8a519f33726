/* Asks the operating system about a 64-bit Arm processor. Any other but x86-64 has only its caches found. */
#include "cpu.h"

#if !defined(__x86_64__)
#if defined(_WIN32)
#include <windows.h>

static int has_dot_product(void) {
    return IsProcessorFeaturePresent(43); /* PF_ARM_V82_DP_INSTRUCTIONS_AVAILABLE, which older headers lack */
}

void pc_probe_caches(int64_t bytes[3]) {
    SYSTEM_LOGICAL_PROCESSOR_INFORMATION items[256];
    DWORD size = sizeof items;
    if (!GetLogicalProcessorInformation(items, &size)) return;
    for (DWORD index = 0; index < size / sizeof items[0]; index++) {
        const CACHE_DESCRIPTOR* cache = &items[index].Cache;
        if (items[index].Relationship != RelationCache || cache->Type == CacheInstruction) continue;
        int sharers = cache->Level == 2 ? __builtin_popcountll(items[index].ProcessorMask) : 1;
        if (cache->Level >= 1 && cache->Level <= 3 && sharers) bytes[cache->Level - 1] = cache->Size / sharers;
    }
}

#elif defined(__APPLE__)
#include <sys/sysctl.h>

static int64_t system_number(const char* name, int64_t otherwise) {
    int64_t number = 0; /* a 32-bit answer fills its low half */
    size_t size = sizeof number;
    return sysctlbyname(name, &number, &size, NULL, 0) == 0 && number > 0 ? number : otherwise;
}

static int has_dot_product(void) { return system_number("hw.optional.arm.FEAT_DotProd", 0) != 0; }

/* Those of the performance cores, which share their last level. */
void pc_probe_caches(int64_t bytes[3]) {
    bytes[0] = system_number("hw.perflevel0.l1dcachesize", bytes[0]);
    bytes[2] = system_number("hw.perflevel0.l2cachesize", bytes[1]);
    bytes[1] = bytes[2] / system_number("hw.perflevel0.cpusperl2", 1);
}

#else
#include <stdio.h>
#if defined(__linux__) && defined(__aarch64__)
#include <sys/auxv.h>

static int has_dot_product(void) { return (getauxval(AT_HWCAP) & 1ul << 20) != 0; /* HWCAP_ASIMDDP */ }
#else
static int has_dot_product(void) { return 0; }
#endif

/* The number with which one of Linux's files on a cache starts, or 0. */
static int read_cache_file(int index, const char* name) {
    char path[80];
    int number = 0;
    snprintf(path, sizeof path, "/sys/devices/system/cpu/cpu0/cache/index%d/%s", index, name);
    FILE* file = fopen(path, "re");
    if (!file) return 0;
    if (fscanf(file, "%9d", &number) != 1) number = 0;
    fclose(file);
    return number;
}

/* Linux lists a level's data cache before its instruction cache, so going backwards leaves the former. */
void pc_probe_caches(int64_t bytes[3]) {
    for (int index = 3; index >= 0; index--) {
        int level = read_cache_file(index, "level"), kibibytes = read_cache_file(index, "size");
        if (level >= 1 && level <= 3 && kibibytes > 0) bytes[level - 1] = (int64_t)kibibytes << 10;
    }
}
#endif

uint32_t pc_probe_features(void) {
#if defined(__aarch64__)
    return PC_CPU_NEON | (has_dot_product() ? PC_CPU_NEON_DOT : 0);
#else
    return 0;
#endif
}

#endif
