"""Reads what H5SLUICE_REPORT=PATH has written, strictly: every line must be a whole document."""
import json


def lines_in(path):
    """Of one file, or of all in a folder."""
    return [json.loads(line) for file in (sorted(path.iterdir()) if path.is_dir() else [path])
            for line in file.read_bytes().splitlines()]


def files_in(path):
    return [file for line in lines_in(path) for file in line["files"]]
