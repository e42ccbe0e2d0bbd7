"""Which of the kernel builds this CPU can run."""

cdef extern from *:
    """
    #if defined(__x86_64__)
    #define cpu_has(feature) __builtin_cpu_supports(feature)
    #else
    #define cpu_has(feature) 0
    #endif
    #define has_avx2() (cpu_has("avx2") && cpu_has("fma"))
    #define has_avx512() (has_avx2() && cpu_has("avx512f"))
    """
    bint has_avx2()
    bint has_avx512()


def supported():
    return ["avx512"] * has_avx512() + ["avx2"] * has_avx2() + ["baseline"]
