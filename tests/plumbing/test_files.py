"""Writing a file whole."""

import os
import stat

import pytest

from anydevice._plumbing.files import write_whole


def test_a_file_is_not_seen_under_its_suffix_until_it_is_whole(tmp_path, monkeypatch):
    seen = []
    monkeypatch.setattr(os, "fsync", lambda descriptor: seen.append(list(tmp_path.glob("*.adm"))))
    write_whole(tmp_path / "k.adm", b"data", durable=True)
    assert seen == [[]]
    assert {path.name: path.read_bytes() for path in tmp_path.iterdir()} == {"k.adm": b"data"}


@pytest.mark.skipif(os.name != "posix", reason="only POSIX has modes")
def test_a_private_file_is_its_owners_alone(tmp_path):
    write_whole(tmp_path / "entry", b"", mode=0o600)
    assert stat.S_IMODE((tmp_path / "entry").stat().st_mode) == 0o600
