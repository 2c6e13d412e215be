"""Random sequences against serial HDF5; differential/sequence.h says how."""
import pytest

import differential
from harness import DEBIAN, HDF5_1_14, HDF5_VERSIONS, MPICH, SANITIZER_OPTIONS, sanitized

SEQUENCES_PER_STACK = 120


def first_seed(stack):
    return 1 + HDF5_VERSIONS.index(stack) * SEQUENCES_PER_STACK


@pytest.mark.quick
def test_a_few_sequences():
    assert differential.compare(DEBIAN, 90001, 30, ranks=3)["writes"] > 30


@pytest.mark.every_hdf5
def test_sequences(stack):
    figures = differential.compare(stack, first_seed(stack), SEQUENCES_PER_STACK)
    assert figures["writes"] > 5 * SEQUENCES_PER_STACK and figures["chunks"] > SEQUENCES_PER_STACK


def test_sequences_on_romio(stack):
    differential.compare(stack, 10000 + first_seed(stack), 40, ranks=4, env={"OMPI_MCA_io": "^ompio"})


@pytest.mark.parametrize("hosts", [[2, 1], [2, 1, 1]], ids=str)
def test_sequences_on_uneven_hosts(stack, hosts):
    differential.compare(stack, 60000 + 10000 * len(hosts) + first_seed(stack), 30, hosts=hosts)


@pytest.mark.every_hdf5
def test_sequences_in_serial_files(stack):
    figures = differential.compare(stack, 100000 + first_seed(stack), 120, mode="serial")
    assert figures["own_serial_chunks"] > 0 and figures["chunks"] > 120


def test_the_model_of_serial_files_holds_for_hdf5_alone():
    assert differential.compare(HDF5_1_14, 110001, 40, mode="serial", alone=True)["chunks"] > 40


def test_sequences_on_mpich():
    # MPICH's ranks spin while they wait, so more of them than cores crawl.
    differential.compare(MPICH, 20001, 50, ranks=2)


@pytest.mark.parametrize("index", range(2))
def test_sequence_that_ends_in_a_real_kill(stack, index):
    differential.compare(stack, 30000 + first_seed(stack) + index, 1, ranks=3, kill=True)


@pytest.mark.parametrize("stack", [DEBIAN, HDF5_1_14], ids=repr)
def test_sequences_under_asan_and_ubsan(stack):
    differential.compare(stack, 40000 + first_seed(stack), 40, ranks=3, preload=sanitized("asan"),
                         env=SANITIZER_OPTIONS)


@pytest.mark.parametrize("stack, sanitizer", [(HDF5_1_14, "asan"), (DEBIAN, "tsan")], ids=repr)
def test_serial_sequences_under_a_sanitizer(stack, sanitizer):
    differential.compare(stack, 120000 + first_seed(stack), 40, mode="serial", preload=sanitized(sanitizer),
                         env=SANITIZER_OPTIONS)


def test_sequences_under_thread_sanitizer():
    differential.compare(DEBIAN, 50001, 40, ranks=2, preload=sanitized("tsan"), env=SANITIZER_OPTIONS)
