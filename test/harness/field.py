"""Reads back what programs/field.c writes, with serial HDF5 and no preload."""
import h5py
import numpy

from .stored import assert_file_routed

FIELD = numpy.arange(128 * 300, dtype="i4").reshape(128, 300)


def assert_field(path):
    with h5py.File(path) as file:
        numpy.testing.assert_array_equal(file["field"][...], FIELD)


def assert_field_routed(path):
    assert_field(path)
    assert_file_routed(path, "field")
