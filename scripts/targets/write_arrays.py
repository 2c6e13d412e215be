"""
`write_arrays.py PLAN PREFIX [OTHER_PREFIX]` writes each case of a JSON plan to a file of its own, and prints
the CPU seconds and stored bytes of each. It also checks the values in the files of an earlier run.
"""
import json
import sys
import time

import h5py
import numpy as np


def main(plan: str, prefix: str, other_prefix: str = "") -> None:
    results = []
    for index, (path, level, shuffle, chunk_bytes) in enumerate(json.load(open(plan))):
        values = np.load(path).ravel()
        chunk = min(chunk_bytes // values.itemsize, len(values))
        values = values[:len(values) // chunk * chunk]
        with h5py.File(f"{prefix}{index}.h5", "w") as file:
            dataset = file.create_dataset("v", values.shape, values.dtype, chunks=(chunk,), shuffle=shuffle,
                                          compression=level)
            start = time.process_time()
            dataset.id.write(h5py.h5s.ALL, h5py.h5s.ALL, values)
            dataset.flush()
            results.append([time.process_time() - start, dataset.id.get_storage_size(), values.nbytes])
        if other_prefix:
            with h5py.File(f"{other_prefix}{index}.h5") as file:
                assert file["v"][...].tobytes() == values.tobytes(), f"{path} reads back differently"
    json.dump(results, sys.stdout)


if __name__ == "__main__":
    main(*sys.argv[1:])
