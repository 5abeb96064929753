"""The spaCy component, against real spaCy."""

import inspect
import pickle
import shutil
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
import spacy
from hypothesis import given
from hypothesis import strategies as st
from spacy.tokens import Doc, DocBin
from support.paths import STORED
from support.tiny_layers import layered_model
from support.tree_strategies import trees

import fastrnn
from fastrnn.integrations import _attributes, _component, benepar
from fastrnn.integrations._docs import parse_docs
from fastrnn.integrations.spacy import NonConstituentException, noun_chunks
from fastrnn.tree import Tree, forest_of

TEXTS = ["The ferry left the pier. Gulls (three of them) followed it.", "", " Rain\tfell.\n\nOh"]


def pipeline(**config):
    nlp = spacy.blank("en")
    nlp.add_pipe("sentencizer")
    nlp.add_pipe("fastrnn", config=config)
    return nlp


@pytest.fixture(scope="module")
def nlp():
    return pipeline()


@pytest.fixture(scope="module")
def parser():
    return fastrnn.load()


def parses(doc):
    return [sentence._.parse_string for sentence in doc.sents]


def one_sentence(nlp, words):
    return Doc(nlp.vocab, words=words, sent_starts=[place == 0 for place in range(len(words))])


def give_trees(doc, forest):
    """Annotate a Doc as the component would, if its parser found these trees."""
    parse_docs([doc], lambda _: forest, threads=1, keep_tags=False)
    return doc


def run(script, *arguments):
    command = [sys.executable, "-c", script, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True)


def test_a_benepar_script_needs_only_a_new_import_and_pipe_name():
    benepar.download("benepar_en3")
    nlp = pipeline(model="benepar_en3", subbatch_max_tokens=200)
    doc = nlp("Night came. The ferry left the pier.")
    sentence = list(doc.sents)[1]
    assert sentence._.parse_string == (
        "(S (NP (DT The) (NN ferry)) (VP (VBD left) (NP (DT the) (NN pier))) (. .))"
    )
    assert (sentence._.labels, sentence._.parent) == (("S",), None)
    assert [child.text for child in sentence._.children] == ["The ferry", "left the pier", "."]
    assert "|".join(span.text for span in sentence._.constituents) == (
        "The ferry left the pier.|The ferry|The|ferry|left the pier|left|the pier|the|pier|."
    )
    assert doc[6:8]._.parent == doc[5:8]
    assert (doc[4]._.labels, doc[4]._.parse_string, doc[4].tag_) == ((), "(NN ferry)", "NN")
    assert doc[4]._.parent == doc[3:5]
    assert (doc[0]._.labels, list(doc[0:1]._.children)) == (("NP",), [])
    for span in (doc[4:6], doc[2:5], doc[:], doc[4:4]):
        with pytest.raises(benepar.NonConstituentException):
            _ = span._.labels


@given(trees(), st.lists(st.integers(0, 9), max_size=3))
def test_attributes_describe_the_stored_tree(nlp, tree, gaps):
    words = tree.leaves()
    for gap in gaps:
        words.insert(gap, "\n")
    doc = one_sentence(nlp, words)
    give_trees(doc, forest_of([tree]))
    top = tree.children[0] if len(tree.children) == 1 else tree

    def real(position):
        return sum(not token.is_space for token in doc[:position])

    spans = list(doc[:]._.constituents)
    assert doc[:]._.parse_string == str(top)
    assert [(label, real(s.start), real(s.end)) for s in spans for label in s._.labels] == [
        (node.label, node.start, node.end) for node in top.subtrees() if node.children
    ]
    assert [span.text for span in spans if len(span) == 1] == tree.leaves()
    assert all(child._.parent == span for span in spans for child in span._.children)
    for token in doc if len(doc) > 1 else ():
        around = [span for span in spans if len(span) > 1 and span.start <= token.i < span.end]
        assert token._.parent == around[-1]


def test_white_space_tokens_do_not_change_the_parse(nlp, parser):
    words = ["\t", "The", "man", "\n \n", "left", ".", "\r\n"]
    alone = parser.parse([word for word in words if word.strip()])
    doc = nlp.get_pipe("fastrnn")(one_sentence(nlp, words))
    assert [token.text for token in doc] == words
    assert f"(TOP {doc[:]._.parse_string})" == str(alone)
    assert doc[1:-1]._.labels == doc[:]._.labels == ("S",)
    assert all(token._.parent is not None for token in doc)
    assert (doc[3]._.labels, doc[3]._.parse_string, doc[3].tag_) == ((), "", "_SP")
    assert [(token.text, token.tag_) for token in doc if not token.is_space] == alone.pos()


def test_a_sentence_of_white_space_is_an_empty_tree(nlp):
    doc = nlp("It rang.\n")
    last = list(doc.sents)[1]
    assert (last._.parse_string, list(last._.children), last._.parent) == ("(TOP)", [], None)
    assert doc[-1]._.parent == last


def test_the_sentences_are_those_of_doc_sents(nlp, parser):
    words = ["Owls", "hoot", "and", "mice", "run"]
    hooked = Doc(nlp.vocab, words=words, sent_starts=[True, True, False, False, False])
    hooked.user_hooks["sents"] = lambda doc: iter([doc[:3], doc[3:]])
    partly_marked = Doc(nlp.vocab, words=words, sent_starts=[0, 0, 1, 0, 0])
    empty, one_word = Doc(nlp.vocab), Doc(nlp.vocab, words=["Hush"])
    docs = [empty, hooked, empty, partly_marked, one_word, empty]
    assert list(nlp.get_pipe("fastrnn").pipe(docs)) == docs
    for doc in docs:
        assert {key: value[0] for key, value in doc.user_data.items()} == {
            _attributes.storage_key(sentence.start_char): str(parser.parse(sentence.text.split()))
            for sentence in doc.sents
        }


@pytest.mark.slow
def test_batches_processes_and_threads_give_the_same_trees(nlp, parser):
    docs = [nlp(text) for text in TEXTS]
    expected = [parses(doc) for doc in docs]
    assert [f"(TOP {brackets})" for brackets in expected[0]] == [
        str(parser.parse([token.text for token in sentence])) for sentence in docs[0].sents
    ]
    for options in ({}, {"batch_size": 2}, {"batch_size": 1, "n_process": 2}):
        piped = list(nlp.pipe(TEXTS, **options))
        assert [parses(doc) for doc in piped] == expected
        assert [token.tag_ for token in piped[2]] == [token.tag_ for token in docs[2]]
    many = list(pipeline(threads=2).pipe([" ".join(TEXTS[:1] * 800)]))
    assert parses(many[0]) == expected[0] * 800


def test_parses_move_with_their_tokens(nlp):
    docs = [nlp(TEXTS[0]), nlp("Then it sank.")]
    assert parses(Doc.from_docs(docs)) == parses(docs[0]) + parses(docs[1])
    second = list(docs[0].sents)[1]
    assert parses(second.as_doc(copy_user_data=True)) == [second._.parse_string]
    assert parses(Doc(nlp.vocab).from_bytes(docs[0].to_bytes())) == parses(docs[0])
    assert parses(pickle.loads(pickle.dumps(docs[0]))) == parses(docs[0])


@pytest.mark.slow
def test_a_new_process_finds_the_entry_point_and_reads_a_docbin(nlp, tmp_path):
    doc = nlp(TEXTS[2])
    DocBin(docs=[doc], store_user_data=True).to_disk(tmp_path / "docs")
    script = """if True:
        import sys, spacy
        from spacy.tokens import DocBin, Span
        nlp = spacy.blank("en")
        assert not Span.has_extension("parent") and "fastrnn.parser" not in sys.modules
        nlp.add_pipe("fastrnn")
        [doc] = DocBin().from_disk(sys.argv[1]).get_docs(nlp.vocab)
        print([sentence._.parse_string for sentence in doc.sents])
    """
    done = run(script, tmp_path / "docs")
    assert done.stdout == f"{parses(doc)}\n", done.stderr


def test_a_saved_pipeline_carries_its_own_models_and_no_path(tmp_path):
    (tmp_path / "private").mkdir()
    files = {"model": "gssn-1.safetensors", "reranker": "dssn-1.safetensors"}
    files = {key: shutil.copy(STORED / name, tmp_path / "private") for key, name in files.items()}
    nlp = pipeline(**files)
    expected = fastrnn.load(files["model"], reranker=files["reranker"]).parse("the cat sat")
    shutil.rmtree(tmp_path / "private")
    nlp.to_disk(tmp_path / "saved")
    saved = [path for path in (tmp_path / "saved").rglob("*") if path.is_file()]
    assert not any(str(tmp_path).encode() in path.read_bytes() for path in saved)
    pickled = pickle.dumps(nlp)
    assert b"fastrnn.integrations._" not in pickled
    for copy in (
        spacy.load(tmp_path / "saved"),
        pipeline().from_bytes(nlp.to_bytes()),
        pickle.loads(pickled),
    ):
        tree = copy.get_pipe("fastrnn")._parser.parse("the cat sat")
        assert (tree, tree.score) == (expected, expected.score)
        assert parses(copy("the cat sat")) == parses(nlp("the cat sat"))


def test_the_bytes_of_an_earlier_release_are_a_bare_model_file():
    nlp, model = pipeline(), STORED / "chart-1.safetensors"
    nlp.get_pipe("fastrnn").from_bytes(model.read_bytes())
    assert parses(nlp("Owls hoot.")) == parses(pipeline(model=str(model))("Owls hoot."))


@pytest.fixture
def loads(monkeypatch):
    """The model and options of each parser that the component loads."""
    calls = []

    def load(model, **options):
        parser = fastrnn.load(model, **options | {"encoder": None})
        calls.append((model, options))
        return parser

    monkeypatch.setattr(_component, "load", load)
    return calls


def test_every_option_of_load_reaches_the_parser(loads):
    defaults = {
        name: parameter.default
        for name, parameter in inspect.signature(fastrnn.load).parameters.items()
        if name != "path"
    }
    chosen = {"beam": 3, "reranker": True, "exact": True, "encoder": "folder"}
    pipeline(model="benepar_en3_large")
    pipeline(**chosen)
    assert loads == [("en-large", defaults), ("en", defaults | chosen)]
    assert loads[1][1]["reranker"] is True


@pytest.mark.parametrize("model", ["en", str(STORED / "chart-2.safetensors")])
def test_opening_a_saved_pipeline_loads_its_model_once(loads, tmp_path, model):
    nlp = pipeline(model=model, encoder=str(tmp_path))
    nlp.to_disk(tmp_path)
    assert str(tmp_path) not in (tmp_path / "config.cfg").read_text()
    spacy.load(tmp_path)("Owls hoot.")
    assert len(loads) == 2
    spacy.util.load_model_from_config(nlp.config).from_bytes(nlp.to_bytes())("Owls hoot.")
    assert len(loads) == 3


def test_disable_tagger_keeps_the_tags_that_the_doc_has():
    nlp = pipeline(disable_tagger=True)
    doc = nlp.make_doc("The  ferry left.")
    doc[2].tag_ = "BOAT"
    doc = nlp(doc)
    assert [token.tag_ for token in doc] == ["", "", "BOAT", "", ""]
    assert "(NP (DT The) (BOAT ferry))" in doc[:]._.parse_string


def test_tokens_merged_after_parsing_are_not_misread(nlp):
    doc = nlp("Port Ellen is small.")
    with doc.retokenize() as retokenizer:
        retokenizer.merge(doc[:2])
    with pytest.raises(fastrnn.InputError, match="has no parse") as caught:
        _ = doc[:]._.labels
    assert not isinstance(caught.value, NonConstituentException)
    assert "Port_Ellen" in nlp(doc)[:]._.parse_string


@pytest.mark.parametrize("first", [0, 1])
def test_a_merge_and_a_split_that_keep_the_count_are_not_misread(nlp, first):
    doc = nlp("Port Ellen is windswept.")
    assert doc[:2]._.labels == ("NP",)
    with doc.retokenize() as retokenizer:
        retokenizer.merge(doc[first : first + 2])
    with doc.retokenize() as retokenizer:
        retokenizer.split(doc[2], ["wind", "swept"], heads=[(doc[2], 1), doc[1]])
    for token in doc:
        token.dep = 0
    for token in doc:
        token.is_sent_start = token.i == 0
    assert len(doc[0].sent) == 5
    with pytest.raises(fastrnn.InputError, match="has no parse"):
        _ = doc[:2]._.labels


def test_a_new_sentence_boundary_is_not_misread(nlp):
    doc = nlp("The ferry left and the gulls followed")
    assert doc[:]._.labels
    doc[3].is_sent_start = True
    for sentence in doc.sents:
        with pytest.raises(fastrnn.InputError, match="has no parse"):
            _ = sentence._.labels
    assert [sentence._.parent for sentence in nlp(doc).sents] == [None, None]


def test_reading_every_label_looks_at_each_token_a_few_times(nlp, monkeypatch):
    def tokens_read(length):
        tree = Tree.from_string(f"(TOP (S {'(NP (DT an) (NN owl)) ' * length}))")
        doc = give_trees(one_sentence(nlp, tree.leaves()), forest_of([tree]))
        calls = []
        monkeypatch.setattr(_attributes, "_boundary", lambda *x: calls.append(x) or boundary(*x))
        assert sum("NP" in span._.labels for span in doc[:]._.constituents) == length
        return len(calls)

    boundary = _attributes._boundary
    assert tokens_read(100) < tokens_read(400) <= 4 * tokens_read(100)


def test_head_words_skip_white_space(nlp):
    doc = nlp.get_pipe("fastrnn")(one_sentence(nlp, ["\n", "The", " ", "man", "left", "."]))
    heads = [item._.head_word for item in (doc[:], doc[1:4], doc[1], doc[2])]
    assert heads == [doc[4], doc[3], doc[1], None]


def test_confidence_is_opt_in_and_survives_a_docbin(nlp):
    sure = pipeline(confidence=True)
    saved = DocBin(docs=[sure("The man left.")], store_user_data=True).to_bytes()
    [doc] = DocBin().from_bytes(saved).get_docs(sure.vocab)
    tree = fastrnn.load(confidence=True).parse("The man left.")
    assert [item._.parse_confidence for item in (doc[:], doc[:2], doc[0])] == [
        tree.confidence,
        next(tree.subtrees("NP")).confidence,
        None,
    ]
    assert nlp("The man left.")[:]._.parse_confidence is None


@pytest.mark.parametrize("disable_tagger", [False, True])
def test_dependencies_and_function_tags_survive_saving(tmp_path, disable_tagger):
    settings = {"dependencies": True, "function_tags": True, "disable_tagger": disable_tagger}
    pipeline(model=str(layered_model()), **settings).to_disk(tmp_path)
    nlp = spacy.load(tmp_path)
    docs = nlp.pipe(["", " We met  today. Bo saw them.\n", "Ann left."])
    saved = DocBin(docs=docs, store_user_data=True).to_bytes()
    _, doc, _ = DocBin().from_bytes(saved).get_docs(spacy.blank("en").vocab)
    assert [(token.head.i, token.dep_, token.pos_) for token in doc] == [
        *[(1, "dep", "SPACE"), (2, "nsubj", "PRON"), (2, "ROOT", "VERB"), (2, "dep", "SPACE")],
        *[(2, "obl:tmod", "NOUN"), (2, "punct", "PUNCT"), (7, "nsubj", "PRON")],
        *[(7, "ROOT", "VERB"), (7, "obj", "NOUN"), (7, "punct", "PUNCT"), (10, "ROOT", "SPACE")],
    ]
    assert [sentence.start for sentence in doc.sents] == [0, 6, 10]
    assert [doc[i]._.function_tags for i in (1, 4, 8)] == [("SBJ",), ("TMP",), ()]
    assert doc.has_annotation("TAG") != disable_tagger


def with_columns(tree, heads, **columns):
    """A forest of one tree, with some strings for each word."""
    forest = forest_of([Tree.from_string(tree)])
    names = [*forest.names, *{name for text in columns.values() for name in text.split()}]
    ids = {key: np.int32([names.index(x) for x in text.split()]) for key, text in columns.items()}
    return replace(forest, names=names, heads=np.int32(heads), **ids)


def test_lemmas_and_features_are_set_only_if_the_model_has_them(nlp):
    forest = with_columns(
        "(TOP (S (CD Two) (NNS Mice) (VBD tried)))",
        [1, 2, -1],
        relations="nummod nsubj root",
        lemma_rules="l:0: =mouse l:3:y",
        features="_ Number=Plur|NumType=Card Tense=Past",
    )
    doc = give_trees(one_sentence(nlp, ["Two", "\n", "Mice", "tried"]), forest)
    give_trees(doc, replace(forest, lemma_rules=None, features=None))
    [doc] = DocBin().from_bytes(DocBin(docs=[doc]).to_bytes()).get_docs(spacy.blank("en").vocab)
    assert [token.lemma_ for token in doc] == ["two", "\n", "mouse", "try"]
    assert [token.morph.to_dict() for token in doc] == [
        *[{}, {}],
        *[{"Number": "Plur", "NumType": "Card"}, {"Tense": "Past"}],
    ]


def test_noun_chunks_follow_universal_dependencies(nlp):
    text = "The man 's two dogs saw Ann Lee in a year old city and me"
    words = text.split()
    forest = with_columns(
        f"(TOP (S {' '.join(f'(X {word})' for word in words)}))",
        [1, 4, 1, 4, 5, -1, 5, 6, 12, 12, 11, 12, 5, 14, 6],
        relations="det nmod:poss case nummod nsubj root obj flat case det obl amod obl cc conj",
        universal_tags="DET NOUN PART NUM NOUN VERB PROPN PROPN ADP DET NOUN ADJ NOUN CCONJ PRON",
    )
    doc = give_trees(one_sentence(nlp, [" ", *words]), forest)
    chunks = [doc[start:end].text for start, end, _ in noun_chunks(doc)]
    assert chunks == ["The man 's two dogs", "Ann Lee", "a year old city", "me"]


def test_docs_of_a_pipeline_with_dependencies_have_all_their_noun_chunks():
    nlp = pipeline(model=str(layered_model()), dependencies=True)
    doc = nlp("Bo saw London.")
    [saved] = DocBin().from_bytes(DocBin(docs=[doc]).to_bytes()).get_docs(nlp.vocab)
    foreign = nlp(spacy.blank("en")(doc.text))
    for each in (doc, saved, foreign, pickle.loads(pickle.dumps(nlp))(doc.text)):
        assert [chunk.text for chunk in each.noun_chunks] == ["Bo", "London"]


def test_assigns_names_exactly_what_is_set():
    settings = [{"dependencies": True}, {}, {"disable_tagger": True}]
    for nlp in [pipeline(model=str(layered_model()), **each) for each in settings]:
        doc, assigns = nlp("Bo saw London."), nlp.analyze_pipes()["summary"]["fastrnn"]["assigns"]
        names = ["tag", "dep", "pos", "lemma", "morph"]
        expected = {f"token.{name}" for name in names if doc.has_annotation(name.upper())}
        expected |= {"token.head" for token in doc if token.head != token}
        assert {name for name in assigns if "._." not in name} == expected
        assert {name.split(".")[2] for name in assigns if name.startswith("token._.")} == set(
            dir(doc[0]._)
        ) - {"get", "set", "has"}
        assert "span._.children" in assigns


@pytest.mark.parametrize("handler_first", [False, True])
def test_the_error_handler_gets_only_the_doc_that_failed(handler_first):
    nlp, calls = spacy.blank("en"), []
    steps = [
        lambda: nlp.add_pipe("fastrnn"),
        lambda: nlp.set_error_handler(lambda *x: calls.append(x)),
    ]
    for step in reversed(steps) if handler_first else steps:
        step()
    docs = [one_sentence(nlp, ["Go"]), nlp.make_doc("No sentences"), one_sentence(nlp, ["Stay"])]
    assert [doc[:]._.parse_string != "" for doc in nlp.pipe(docs)] == [True, True]
    [(name, _, failed, error)] = calls
    assert (name, failed) == ("fastrnn", docs[1:2]) and "sentencizer" in str(error)


def test_english_head_rules_are_not_applied_to_another_language(nlp):
    forest = replace(forest_of([Tree.from_string("(TOP (S (A a) (B b)))")]), language="generic")
    doc = give_trees(one_sentence(nlp, ["a", "b"]), forest)
    assert doc[:]._.labels == ("S",)
    with pytest.raises(fastrnn.InputError, match="generic"):
        _ = doc[:]._.head_word


def test_by_default_there_are_no_dependencies_or_function_tags():
    doc = pipeline(model=str(layered_model()))("We met today.")
    assert not doc.has_annotation("DEP") and not doc.has_annotation("POS")
    assert (doc[0]._.labels, doc[0]._.function_tags) == (("NP",), ())


def test_errors_name_their_cause():
    bare = spacy.blank("en")
    bare.add_pipe("fastrnn")
    with pytest.raises(fastrnn.InputError, match="sentencizer"):
        list(bare.pipe(["No sentences here"]))
    with pytest.raises(fastrnn.InputError, match="beam"):
        pipeline(beam=0)
    with pytest.raises(fastrnn.InputError, match="ships only English"):
        pipeline(model="benepar_de")
    with pytest.raises(fastrnn.InputError, match=r"absent\.safetensors"):
        pipeline(model="absent.safetensors")("Hello.")
    done = run("import sys; sys.modules['spacy'] = None; import fastrnn.integrations.spacy")
    assert "[spacy]" in done.stderr.splitlines()[-1]
