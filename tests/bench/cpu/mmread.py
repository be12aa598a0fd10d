"""scipy's side of files.cpp.

usage: mmread.py PATH THREADS SOCKET

Each byte from the socket asks it to read the matrix (r), to free it (f) or for its digest (d), and
is answered with eight.
"""
import os
import sys

import numpy as np
import scipy.io
import scipy.io._fast_matrix_market as reader
import scipy.sparse


def digest(matrix: scipy.sparse.coo_array) -> int:
    places = matrix.row.astype(np.uint64) << np.uint64(32) | matrix.col.astype(np.uint64)
    mixed = (places ^ matrix.data.view(np.uint64)) * np.uint64(0x9E3779B97F4A7C15)
    return int(((mixed ^ mixed >> np.uint64(31)) * np.uint64(0xBF58476D1CE4E5B9)).sum())


def main() -> None:
    path, reader.PARALLELISM, socket = sys.argv[1], int(sys.argv[2]), int(sys.argv[3])
    matrix = None
    while request := os.read(socket, 1):
        if request != b"d":
            matrix = scipy.io.mmread(path, spmatrix=False) if request == b"r" else None
        os.write(socket, (digest(matrix) if request == b"d" else 0).to_bytes(8, sys.byteorder))


main()
