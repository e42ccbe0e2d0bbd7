cdef extern from "tiles.h" nogil:
    enum: BLOCK, TO_BLOCK, TO_ROWS

    void dot_rows(long count, float** rows, float** block, long width, float* dots)
    void mix_rows(
        int ways, long count, float** rows, const float* gains, float** block, long width,
        long wanted, float** soon,
    )
