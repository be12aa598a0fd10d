"""Sorts and scans NumPy arrays where they lie, through ctypes: python3 arrays.py [LIBRARY]"""

import ctypes
import sys
from ctypes import byref, c_char_p, c_uint32, c_uint64, c_void_p
from typing import Any

import numpy as np
from numpy.typing import NDArray


# The sizes of public structs never change, so those that only pass through can be opaque.
class View(ctypes.Structure):
    _fields_ = [("words", c_uint64 * 8)]


class Command(ctypes.Structure):
    _fields_ = [("words", c_uint64 * 145)]


class BufferOptions(ctypes.Structure):
    _fields_ = [("memory", c_uint32), ("uninitialized", c_uint32), ("rows", c_uint64),
                ("wrap", c_void_p), ("rest", c_uint64 * 9)]


MEMORY_HOST = 1
FAMILIES = {"i": 1, "u": 2, "f": 3}

gpucore = ctypes.CDLL(sys.argv[1] if len(sys.argv) > 1 else "libgpucore.so.1")
gpucore.gpuc_last_error.restype = c_char_p
gpucore.gpuc_device_stream.restype = c_void_p
gpucore.gpuc_buffer_view.restype = View
gpucore.gpuc_cmd_sort.restype = gpucore.gpuc_cmd_scan.restype = Command


def check(status: int) -> None:
    if status:
        raise RuntimeError(gpucore.gpuc_last_error().decode())


def in_place(device: c_void_p, constructor: Any, array: NDArray[Any]) -> None:
    """Runs a command whose destination and source are both the array's own memory."""
    if not (array.flags.c_contiguous and array.flags.writeable and array.dtype.isnative):
        raise ValueError("the array must be contiguous, writable and in the machine's byte order")
    element = c_uint64(array.itemsize << 8 | FAMILIES[array.dtype.kind])
    options = BufferOptions(memory=MEMORY_HOST, wrap=array.ctypes.data)
    stream, buffer = c_void_p(gpucore.gpuc_device_stream(device)), c_void_p()
    check(gpucore.gpuc_buffer_create(device, element, c_uint64(array.size), byref(options),
                                     byref(buffer)))
    try:
        view = gpucore.gpuc_buffer_view(buffer)
        check(gpucore.gpuc_submit(stream, constructor(view, view, None)))
        check(gpucore.gpuc_stream_wait(stream))
    finally:
        gpucore.gpuc_buffer_release(buffer)


def main() -> None:
    device = c_void_p()
    check(gpucore.gpuc_device_open(None, None, byref(device)))
    random = np.random.default_rng(1)
    keys, counts = random.standard_normal(20_000), random.integers(-9, 10, 20_000)
    ordered, sums = np.sort(keys), np.cumsum(counts)
    in_place(device, gpucore.gpuc_cmd_sort, keys)
    in_place(device, gpucore.gpuc_cmd_scan, counts)
    print("sorted as NumPy does:", np.array_equal(keys, ordered))
    print("scanned as NumPy does:", np.array_equal(counts, sums))
    gpucore.gpuc_device_release(device)


main()
