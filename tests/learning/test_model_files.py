"""A model file that is not as it was written is named as such."""

import io
import zipfile

import numpy as np
import pytest

import sweepcore
from sweepcore import InputError, Model, StorageError


def zipped(entries, compression=zipfile.ZIP_STORED):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", compression) as archive:
        for name, content in entries.items():
            archive.writestr(name, content)
    return buffer.getvalue()


@pytest.fixture(scope="module")
def entries(model_file):
    with zipfile.ZipFile(model_file) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def test_any_changed_byte_is_found_or_harmless(model_file, tmp_path):
    whole, path = model_file.read_bytes(), tmp_path / "model"
    original, generator = Model.load(model_file), np.random.default_rng(1)
    # The zip's own directory, at the end, has no checksum.
    places = [*generator.integers(0, len(whole), 20), *range(len(whole) - 400, len(whole), 2)]
    refused = 0
    for place in places:
        changed = bytes([whole[place] ^ generator.integers(1, 256)])
        path.write_bytes(whole[:place] + changed + whole[place + 1 :])
        try:
            loaded = Model.load(path)
        except StorageError as error:
            refused += str(error).startswith(str(path))
        else:
            assert (loaded.members, loaded.calibration) == (original.members, original.calibration)
    assert refused > 100


def test_an_edited_or_missing_entry_is_found(entries, tmp_path):
    path = tmp_path / "model"
    for name, content in entries.items():
        without = {other: each for other, each in entries.items() if other != name}
        for changed in (without, without | {name: content + b" "}):
            path.write_bytes(zipped(changed))
            with pytest.raises(StorageError, match="is damaged"):
                Model.load(path)


def test_a_model_that_was_zipped_again_opens(entries, model_file, tmp_path):
    (tmp_path / "model").write_bytes(zipped({"0/": b"", **dict(reversed(entries.items()))}))
    assert Model.load(tmp_path / "model").members == Model.load(model_file).members


def test_cut_newer_and_foreign_files_are_named_and_kept(model_file, entries, validation, tmp_path):
    path = tmp_path / "model"
    newer = {"model.json": '{"format": "sweepcore-model", "format_version": 2}'}
    for content, message in [
        (model_file.read_bytes()[:5000], "damaged"),
        (zipped(newer), "newer sweepcore"),
        (zipped({"model.json": "[" * 100_000}), "damaged"),
        (zipped(entries, zipfile.ZIP_BZIP2), "another compression"),
        (b"my notes", "not a sweepcore model"),
    ]:
        path.write_bytes(content)
        with pytest.raises(StorageError, match=message):
            Model.load(path)
    with pytest.raises(StorageError, match="is not a model"):
        sweepcore.train(validation, path)
    assert path.read_bytes() == b"my notes"


def test_a_model_too_large_to_unpack_is_refused(model_file, monkeypatch):
    monkeypatch.setattr("sweepcore.learning.archive.MAX_BYTES", 1000)
    with pytest.raises(StorageError, match="the limit"):
        Model.load(model_file)


def test_another_learner_is_refused(model_file):
    with pytest.raises(InputError, match="with 'lightgbm', not 'network'"):
        Model.load(model_file, learner=sweepcore.Network())
