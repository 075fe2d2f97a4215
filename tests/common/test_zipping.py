import io
import random
import time
import zipfile

from dicast_rules.zipping import MAX_COUNT, SMALL_FILE_BYTES, Packer


def test_files_come_back_with_their_names_comments_mode_and_time():
    files = {"empty": b"", "ä/π.py": b"print(1)\n" * 100, "large": random.Random(1).randbytes(SMALL_FILE_BYTES + 1)}
    packer = Packer()
    pieces = [packer.add(name, content, comment=name.encode()) for name, content in files.items()]
    with zipfile.ZipFile(io.BytesIO(b"".join(pieces) + packer.finish())) as archive:
        assert {name: archive.read(name) for name in archive.namelist()} == files
        entry = archive.getinfo("ä/π.py")
    assert entry.comment == "ä/π.py".encode()
    assert entry.compress_size < entry.file_size / 10
    assert entry.external_attr >> 16 == 0o644
    assert abs(time.mktime((*entry.date_time, 0, 0, -1)) - time.time()) < 2 * 3600


def test_a_zip_holds_more_files_than_its_end_record_can_count():
    packer = Packer()
    pieces = [packer.add(str(number), b"") for number in range(MAX_COUNT + 1)]
    with zipfile.ZipFile(io.BytesIO(b"".join(pieces) + packer.finish())) as archive:
        assert len(archive.infolist()) == MAX_COUNT + 1
        assert archive.read(str(MAX_COUNT)) == b""


def test_a_file_is_found_beyond_4_gb(tmp_path):
    packer = Packer()
    packer._offset = 5 << 30  # as if so much were written; the file on disk has a hole there
    with open(tmp_path / "large.zip", "wb") as file:
        file.seek(5 << 30)
        file.write(packer.add("last", b"found") + packer.finish())
    with zipfile.ZipFile(tmp_path / "large.zip") as archive:
        assert archive.read("last") == b"found"
    (tmp_path / "large.zip").unlink()
