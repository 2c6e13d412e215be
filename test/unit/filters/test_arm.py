"""The NEON code of shuffle and of the encoder, cross-built and run under qemu-user."""
import shutil
import subprocess
import zlib

import pytest

from harness import SOURCE, run


def records(data):
    while data:
        size = int.from_bytes(data[:8], "little")
        yield data[8:8 + size]
        data = data[8 + size:]


def encode_samples(folder, compiler, *emulator):
    tests = SOURCE / "test" / "unit" / "filters"
    run([compiler, "-O2", "-static", "-D_GNU_SOURCE", f"-I{SOURCE}", tests / "encode_samples.c",
         tests / "samples.c", SOURCE / "filters" / "shuffle.c", *SOURCE.glob("filters/deflate/encoder/*.c"),
         "-lm", "-o", folder / compiler])
    output = subprocess.run([*emulator, folder / compiler], capture_output=True, check=True, timeout=300)
    return list(records(memoryview(output.stdout)))


@pytest.mark.skipif(not shutil.which("qemu-aarch64") or not shutil.which("aarch64-linux-gnu-gcc"),
                    reason="needs qemu-user and gcc-aarch64-linux-gnu")
def test_neon_gives_streams_that_zlib_reads_and_of_the_same_size(tmp_path):
    arm = encode_samples(tmp_path, "aarch64-linux-gnu-gcc", "qemu-aarch64")
    native = encode_samples(tmp_path, "cc")
    assert len(arm) == len(native) > 100
    for index, (stream, twin) in enumerate(zip(arm, native)):
        if index % 5:
            assert zlib.decompress(stream, -15) == arm[index - index % 5]
            assert len(stream) == pytest.approx(len(twin), rel=0.02, abs=8)  # ARM fuses the estimates' sums
