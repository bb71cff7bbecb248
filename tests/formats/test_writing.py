import errno
import fcntl
import os
import stat
import struct
import subprocess
import sys

import pytest

from facetsense.formats import files
from facetsense.formats.files import replacing, write_bytes
from facetsense.formats.model_file import SavedModel, write_model


def write_plain(path):
    with write_bytes(path) as file:
        file.write(b"ours")


def write_safetensors(path):
    write_model(path, SavedModel("words", {}, {}))


writers = pytest.mark.parametrize("write", [write_plain, write_safetensors])


def permissions(path):
    status = path.stat()
    return stat.S_IMODE(status.st_mode), status.st_gid


def test_a_draft_stays_while_its_writer_lives(tmp_path):
    program = """if True:
        from facetsense.formats.files import replacing
        with replacing("out") as draft:
            draft.write_text("theirs")
            input("writing\\n")"""

    def start():
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        writer = subprocess.Popen([sys.executable, "-c", program], cwd=tmp_path, **pipes)
        writer.stdout.readline()
        return writer

    with start() as killed, start() as living:
        killed.kill()
        killed.wait()
        write_plain(tmp_path / "out")
        assert len(list(tmp_path.glob(".*/draft"))) == 1
        living.communicate(b"\n")
    assert living.returncode == 0
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"out": "theirs"}


def test_two_writers_in_one_process(tmp_path):
    with replacing(tmp_path / "out") as draft:
        draft.write_text("last")
        write_plain(tmp_path / "out")
    assert (tmp_path / "out").read_text() == "last"


def test_a_file_system_without_locks(tmp_path, monkeypatch):
    def refuse(*_):
        raise OSError(errno.ENOLCK, "No locks available")

    monkeypatch.setattr(fcntl, "flock", refuse)
    test_two_writers_in_one_process(tmp_path)
    assert list(tmp_path.iterdir()) == [tmp_path / "out"]


@pytest.fixture
def other_group():
    groups = {12345} if os.geteuid() == 0 else set(os.getgroups())
    return min(groups - {os.getegid()}, default=os.getegid())


@writers
def test_a_new_file_takes_its_folders_group_and_mode(tmp_path, other_group, write):
    os.chown(tmp_path, -1, other_group)
    tmp_path.chmod(0o2775)
    (tmp_path / "usual").touch()
    write(tmp_path / "out")
    assert permissions(tmp_path / "out") == permissions(tmp_path / "usual")


@writers
def test_a_new_file_takes_its_folders_default_acl(tmp_path, write):
    # Linux's layout of: owner rwx, user 12345 rw, group r, mask rwx, others nothing.
    entries = (1, 7, -1), (2, 6, 12345), (4, 4, -1), (16, 7, -1), (32, 0, -1)
    acl = struct.pack("<I", 2) + b"".join(struct.pack("<HHi", *entry) for entry in entries)
    try:
        os.setxattr(tmp_path, "system.posix_acl_default", acl)
    except (AttributeError, OSError):
        pytest.skip("This file system has no POSIX ACLs.")
    (tmp_path / "usual").touch()
    write(tmp_path / "out")
    usual, ours = (os.getxattr(tmp_path / n, "system.posix_acl_access") for n in ("usual", "out"))
    assert ours == usual


@writers
def test_a_replaced_file_keeps_its_mode_and_group(tmp_path, other_group, write):
    (path := tmp_path / "out").touch()
    os.chown(path, -1, other_group)
    path.chmod(0o640)
    write(path)
    assert permissions(path) == (0o640, other_group)


def test_the_draft_of_a_private_file_is_private(tmp_path):
    (tmp_path / "out").touch(0o600)
    with replacing(tmp_path / "out") as draft:
        assert (permissions(draft.parent)[0], permissions(draft)[0]) == (0o700, 0o600)


def test_on_windows_the_drafts_folder_is_an_ordinary_one(tmp_path, monkeypatch):
    monkeypatch.setattr(files, "_IS_WINDOWS", True)  # where mode 0o700 sets a private ACL
    (tmp_path / "usual").mkdir()
    (tmp_path / "out").touch()
    with replacing(tmp_path / "out") as draft:
        assert permissions(draft.parent) == permissions(tmp_path / "usual")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["out", "usual"]


def test_a_symlink_is_written_through_and_a_hard_link_is_parted(tmp_path):
    (tmp_path / "out").write_text("earlier")
    (tmp_path / "soft").symlink_to("out")
    (tmp_path / "hard").hardlink_to(tmp_path / "out")
    write_plain(tmp_path / "soft")
    assert (tmp_path / "soft").is_symlink()
    assert [(tmp_path / name).read_text() for name in ("out", "hard")] == ["ours", "earlier"]
