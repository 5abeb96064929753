"""Files of word vectors."""

import gzip
import struct

import numpy as np
import pytest

import fastrnn
from fastrnn import InputError, Tree
from fastrnn.io import files
from fastrnn.training.vectors import fitted, read_vectors

GLOVE = "the 1 0 -2.5\nice cream 0.5 1e-1 3\nzebu 0 2 1\n"


@pytest.mark.parametrize(
    "content",
    [
        GLOVE.encode(),
        gzip.compress(f"3 3\n{GLOVE}".encode(), mtime=0),
        f"2000000 3\n{GLOVE}".encode(),  # cut short with `head`
        GLOVE.replace("\n", " \r\n\r\n").encode("utf-16"),
    ],
)
def test_vector_files(content, tmp_path):
    (tmp_path / "vectors").write_bytes(content)
    words, vectors = read_vectors(tmp_path / "vectors")
    assert words == ["the", "ice cream", "zebu"]
    np.testing.assert_allclose(vectors, [[1, 0, -2.5], [0.5, 0.1, 3], [0, 2, 1]])


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("a 1 2\nb 1\n", "line 2: expected a word and 2 numbers"),
        ("a 1 2\nb 1 2 3\n", "line 2: expected a word and 2 numbers"),
        ("a 1 2\nb 1 two\n", "line 2: 'two' is not a number"),
        ("a 1 nan\n", "line 1: a value is infinite"),
        ("\n", "there are no word vectors"),
    ],
)
def test_bad_vector_files(text, cause, tmp_path):
    (tmp_path / "vectors").write_text(text)
    with pytest.raises(InputError, match=f"vectors[:,] {cause}"):
        read_vectors(tmp_path / "vectors")


def test_reducing_vectors_keeps_their_geometry():
    rng = np.random.default_rng(0)
    low = rng.standard_normal((50, 3))
    low -= low.mean(axis=0)
    high = (low @ np.linalg.qr(rng.standard_normal((9, 3)))[0].T).astype("f")
    for width in (3, 12):
        products, expected = fitted(high, width) @ fitted(high, width).T, low @ low.T
        np.testing.assert_allclose(products / products[0, 0], expected / expected[0, 0], atol=1e-2)


@pytest.mark.parametrize("encoding", [None, "latin-1"])
@pytest.mark.parametrize(
    "content",
    [
        b"2 3\n" + b"".join(w + struct.pack("<3f", 0.31, -0.7, 1) for w in (b"owl ", b"\nbat ")),
        gzip.compress(b"1 2\n</s> " + struct.pack("<2f", 0.001, 0.002), mtime=0),
        struct.pack("<4i", 793712314, 12, 300, 5),
    ],
)
def test_binary_vectors_are_named(content, encoding, tmp_path):
    (tmp_path / "vectors").write_bytes(content)
    with pytest.raises(InputError, match="in a binary form") as error:
        read_vectors(tmp_path / "vectors", encoding=encoding)
    assert "--encoding" not in str(error.value)


def test_the_run_s_encoding_is_that_of_its_vectors(tmp_path):
    (tmp_path / "vectors").write_text("2 2\nкофе 1 2\nмолоко 3 4\n", encoding="cp1251")
    options = {"vectors": tmp_path / "vectors", "passes": 1, "threads": 1}
    trees = [Tree.from_string("(S (V Go))")]
    with pytest.raises(InputError, match="--encoding"):
        fastrnn.train(trees, **options)
    model = fastrnn.train(trees, encoding="cp1251", **options)._pipeline.model
    assert {"кофе", "молоко"} < set(model.strings("words"))


def test_only_the_first_and_the_wanted_vectors_are_read(tmp_path):
    filler = "bad not numbers\n" * 10000
    text = f"a 1 1\nb 2 2\n{filler}Owl 3 3\nowl 4 4\n{filler}".encode()
    (tmp_path / "vectors").write_bytes(text + b"\xff is never reached\n")
    words, vectors = read_vectors(tmp_path / "vectors", first=2, wanted={"owl", "a"}, cased=False)
    assert (words, vectors[:, 0].tolist()) == (["a", "b", "Owl"], [1, 2, 3])


def test_an_endless_line_is_refused_by_its_number(tmp_path, monkeypatch):
    monkeypatch.setattr(files, "ROW_LIMIT", 1000)
    (tmp_path / "vectors").write_text("a 1\nb " + "1 " * 1000)
    with pytest.raises(InputError, match="line 2: it is longer than"):
        read_vectors(tmp_path / "vectors")
