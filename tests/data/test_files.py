"""Outputs keep their mode, are checked early, and leave nothing behind."""

import os
import subprocess
import sys

import pytest

from seqrec import SeqrecError
from seqrec.core.files import check_writable, replacing

WRITER = """
import sys
from seqrec.core.files import replacing
with replacing(sys.argv[1]) as scratch:
    scratch.write_text("half")
    print(flush=True)
    input()
"""


def write(path, text):
    with replacing(path) as scratch:
        scratch.write_text(text)


@pytest.mark.skipif(os.name == "nt", reason="Windows has no such modes")
def test_a_private_file_stays_private(tmp_path):
    (tmp_path / "model").touch(0o600)
    write(tmp_path / "model", "new")
    assert (tmp_path / "model").stat().st_mode & 0o777 == 0o600


def test_a_killed_writers_folder_is_removed_and_a_live_ones_is_not(tmp_path):
    command = [sys.executable, "-c", WRITER, tmp_path / "a"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as writer:
        writer.stdout.readline()
        write(tmp_path / "b", "whole")
        assert len(list(tmp_path.glob(".seqrec-*/*/a"))) == 1
        writer.kill()
    write(tmp_path / "b", "whole")
    assert [path.name for path in tmp_path.iterdir()] == ["b"]


def test_an_output_is_checked_without_a_trace(tmp_path):
    check_writable(tmp_path / "new/folder/lists.csv")
    assert not list(tmp_path.iterdir())
    (tmp_path / "file").touch()
    for path in tmp_path / "file/lists.csv", tmp_path / ("x" * 300):
        with pytest.raises(SeqrecError, match=r"cannot write .* choose another -o"):
            check_writable(path)
