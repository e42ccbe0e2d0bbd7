"""Which of the kernel builds this CPU can run."""

cdef extern from *:
    """
    #if defined(__x86_64__)
    #define cpu_has(feature) __builtin_cpu_supports(feature)
    #define is_amd() __builtin_cpu_is("amd")
    #else
    #define cpu_has(feature) 0
    #define is_amd() 0
    #endif
    #define has_avx2() (cpu_has("avx2") && cpu_has("fma"))
    #define has_avx512() (has_avx2() && cpu_has("avx512f") && cpu_has("avx512dq"))
    #define has_bf16() (has_avx512() && cpu_has("avx512bw") && cpu_has("avx512bf16"))
    """
    bint is_amd()
    bint has_avx2()
    bint has_avx512()
    bint has_bf16()


def supported():
    """The best first. Products of bfloat16 have been measured to pay only on AMD's cores."""
    builds = ["avx512"] * has_avx512() + ["avx2"] * has_avx2() + ["baseline"]
    if has_bf16():
        builds.insert(0 if is_amd() else 1, "avx512bf16")
    return builds
