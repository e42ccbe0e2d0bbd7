"""The scanners and the printer of rows, on buffers with not a byte to spare."""

import numpy as np

from w2vcli.native import vector_files

NATIVE = ["vector_files"]


def seeds():
    yield "\1학교 0.5 -1.25e-7\r\nroute 66\t.1234567890123456789012 +3E38 \n".encode()
    yield b"\1a " + np.float32([1, -1e-40]).tobytes() + b"\nb " + np.float32([250, 1e9]).tobytes()


def check(data):
    dim = 1 + int.from_bytes(data[:1]) % 5
    content = np.frombuffer(data[1:], np.uint8).copy()  # A bytes object ends in a spare NUL.
    _scan_and_print(vector_files.scan_binary, content, dim)
    vectors, (_, used, _) = _scan_and_print(vector_files.scan_text, content, dim)
    lines = (line.rstrip(b" \t\r") for line in content[:used].tobytes().split(b"\n"))
    numbers = [[float(field) for field in line.split()[-dim:]] for line in lines if line]
    # A double may be rounded to the other side of a tie.
    assert np.allclose(vectors, np.reshape(numbers, (-1, dim)), rtol=2**-23, atol=2**-149)


def _scan_and_print(scan, content, dim):
    vectors, offsets = np.empty((8, dim), np.float32), np.empty(9, np.int64)
    keys = np.empty_like(content)
    count, *_ = result = scan(content, vectors, keys, offsets)
    vectors = vectors[:count]
    buffer = np.empty(vector_files.room_for_rows(0, count, dim), np.uint8)
    size = vector_files.print_rows(None, None, vectors, False, ord(" "), buffer)
    line = np.concatenate([np.uint8([ord("k"), ord(" ")]), np.maximum(buffer[:size], ord(" "))])
    if count:
        again = np.empty((1, count * dim), np.float32)
        vector_files.scan_text(line, again, np.empty_like(line), offsets)
        assert again.tobytes() == vectors.tobytes()
    return vectors, result
