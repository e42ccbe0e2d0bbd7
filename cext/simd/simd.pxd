cdef extern from "simd.h" nogil:
    enum: LANES

    # Declared as a float so that Cython allows + - * / on it; C sees the vector type.
    ctypedef float vec

    vec load(const float* source)
    void store(float* target, vec value)
    vec splat(float value)
    vec repeat_four(const void* source)
    float lane_sum(vec value)
    void prefetch_row(const float* row, int width)
    vec by_sign(vec sign, vec negative, vec otherwise)
    vec magnitude(vec x)
    vec exp_of_minus(vec x)
    vec sigmoid(vec x)
    vec log_of_one_plus(vec x)


cdef inline void add_scaled(float* to, float scale, const float* row, long width) noexcept nogil:
    cdef long column
    for column from 0 <= column < width by LANES:
        store(to + column, load(to + column) + splat(scale) * load(row + column))


cdef inline void copy_row(float* to, const float* row, long width) noexcept nogil:
    cdef long column
    for column from 0 <= column < width by LANES:
        store(to + column, load(row + column))
