"""Model files: round trips, and files that must be refused."""

import pickle
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from safetensors.numpy import save_file
from support.paths import STORED

import fastrnn
from fastrnn import InputError, modelfile
from fastrnn.modelfile import read_model, write_model

TINY = STORED / "chart-1.safetensors"


@pytest.mark.parametrize(
    "path", [*sorted(STORED.glob("[cp]*.safetensors")), modelfile.locate("en")]
)
def test_saving_a_loaded_model_changes_nothing(path, tmp_path):
    pickle.loads(pickle.dumps(fastrnn.load(path))).save(tmp_path / "again")
    old, new = (
        vars(read_model(x, widen=False)) | {"source": "", "format": 0}
        for x in (path, tmp_path / "again")
    )
    np.testing.assert_equal(new, old)
    fastrnn.load(tmp_path / "again").save(tmp_path / "once more")
    assert (tmp_path / "again").read_bytes() == (tmp_path / "once more").read_bytes()


def test_tables_stay_in_int8_for_parsing():
    narrow, wide = read_model("en", widen=False), read_model("en")
    assert narrow.tensors["words"].dtype == np.int8 and narrow.tensor_names() == wide.tensors.keys()
    np.testing.assert_equal(narrow.widened().tensors, wide.tensors)
    np.testing.assert_equal(narrow.int8_table("hints"), wide.int8_table("hints"))


def test_a_shipped_name_wins_over_a_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(TINY, "en")
    assert (
        len(read_model("en").strings("words"))
        > 10000
        > len(read_model(Path("en")).strings("words"))
    )


def test_a_damaged_byte_is_noticed(tmp_path):
    content, path = TINY.read_bytes(), tmp_path / "damaged"
    for place in np.random.default_rng(0).integers(len(content), size=300):
        path.write_bytes(content[:place] + bytes([content[place] ^ 1]) + content[place + 1 :])
        with pytest.raises(InputError, match=r"damaged: "):
            read_model(path)


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda path: None, "No such file"),
        (lambda path: path.mkdir(), "Is a directory"),
        (lambda path: path.write_bytes(b""), "not a fastrnn model"),
        (lambda path: path.write_bytes(pickle.dumps([1])), "not a fastrnn model"),
        (lambda path: save_file({"x": np.ones(2, "f")}, path), "not a fastrnn model"),
        (lambda path: path.write_bytes(TINY.read_bytes()[:-9]), "truncated"),
        (
            lambda path: save_file({"x": np.ones(2, "f")}, path, {"fastrnn": '{"format": 99}'}),
            "format 99.*upgrade",
        ),
    ],
)
def test_other_files_are_refused_by_name(tmp_path, make, cause):
    make(tmp_path / "file")
    with pytest.raises(InputError, match=f"file: .*{cause}"):
        fastrnn.load(tmp_path / "file")


@pytest.mark.parametrize(
    ("part", "change", "cause"),
    [
        ("tensors", {"score": np.ones(3, "f")}, "'score' is of shape"),
        ("tensors", {"extra": np.ones(3, "f")}, "'extra' has no place"),
        ("tensors", {"rbm.prior": np.full(1, np.nan, "f")}, "infinite or huge"),
        ("settings", {"width": -1}, "width must be"),
        ("settings", {"normaliser": "other"}, "normaliser must be"),
        ("settings", {"language": "fr"}, "language, 'fr', is unknown"),
        ("vocabularies", {"words": [1]}, "not a list of strings"),
        ("vocabularies", {"tags": ["a b"]}, "white space"),
        ("vocabularies", {"chains": ["", "S VP"]}, "unknown label"),
    ],
)
def test_wrong_contents_with_a_valid_checksum_are_refused(tmp_path, part, change, cause):
    model = read_model(TINY)
    write_model(replace(model, **{part: getattr(model, part) | change}), tmp_path / "wrong")
    with pytest.raises(InputError, match=f"wrong: not a valid model: .*{cause}"):
        fastrnn.load(tmp_path / "wrong")
