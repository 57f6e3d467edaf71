"""A master hands tasks to the other ranks, and waits."""

import sys

from mpi4py.futures import MPIPoolExecutor


def task(seed):
    return sum(number * number % seed for number in range(2_000_000))


if __name__ == "__main__":
    with MPIPoolExecutor() as pool:
        print("result", list(pool.map(task, range(3, 3 + 30 * int(sys.argv[1])))))
