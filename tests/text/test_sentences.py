import random
import re
import textwrap
import tracemalloc
from itertools import pairwise, repeat

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import splitter_twin
from support.sentences import ENGLISH

from fastrnn.languages.english import sentences
from fastrnn.text.tokenizer import _TERMINAL_CODE, skeleton

# A bar marks the end of each sentence but the last.
PROSE = [
    "Mrs. Okoro met Dr. A. J. Finch of Finch & Co. on Oct. 3 in St. Paul.| He was late.",
    "They moved to the U.S.| The U.S. Senate met at 9 a.m. Monday, i.e. Labor Day.",
    "It fell 2.5 points (see Fig. 4 and Cat. AB12).| mRNA levels rose, as Wu et al. (2009) found.",
    "Keep it at 4 °C.| Cells last 6 h.| Add vitamin D.| Stir, shake, etc.| Mice like it.",
    '"Is it far?" asked Pia.| "Not very!" Tom said.| "Come on."| They went.',
    "“We lost.| Go home,” he said.| (Nobody did.)| She said no.| Rain fell.",
    "Well... maybe not . . . or so I thought...| Then it rang!| Who was it?| 42 people knew.",
    "Try shop.example.net or v2.1 now.| It ended the war.3| Peace came.[4]| So did I.| Jo left.",
    "`` It works . ''| He smiled .",
    "see you soon.| bring tea!| ok",
    "Yesterday the visiting President Maria Silva met Prime Minister Anders Holm in Oslo.",
    "The mill shut in 1921.[7][12]| It burned.[a][citation needed]| Nothing stands.3,4| We looked.",
    "Lcdr. Oke, Asst. Prof. Vane and Lieut. Moss came.| I met Tom.| Ann had gone.",
    "See Roe v. Ash, 88 Cal. App. 4th 12 (2001) and Fed. R. Civ. P. 9.| Matt. 6:24 agrees.",
    'She wonders, "Who pays?" (Okoro 12).| The fox — look out! — ran off.',
    "At 6 a.m. Mr. Hale rose.| He slept at 9 p.m.| Mrs. Hale read of the U.S. Army.",
    "She left Yahoo! in May.| Oh! how she ran.| Did you call?| i was out.| try again",
    "Sra. Ruiz met Ofc. Lund at 4 p.m.| Sam did not.| It spans 3 Mb.| Genes vary.(6)| So what?",
    "It shut in 1921.¹| It burned.²,³| Few cared.†| We asked.[4] [5]| It is 9 m².| So it goes.",
    "We drove to Washington, D.C.| Parking was dear, as in Salem, Ore.| Hotels were full.",
    "He wrote to us in March, U.S. Customs said, of the D.C. Circuit and its rule.",
    "A. Okoro met B. Finch at noon.",
    "I have a cat.| she is fat.| we play each day.| dogs are too big.| So is Tom.| he knows.",
    "I love Korea!| it is home.| I said no.| they left at 9 a.m. then, as we had.",
    "Mhm.| Water came in.| Mm.| Buckets helped.| Erm.| Rain fell.| Yes.| it did.| Tsk.| Ann left.",
    "It is 5 km. from here, and the temp. is low.| Ask the mgr. about it.",
    "The lake froze.| . . . The boats lay idle . . . and I . . . I left.",
]
LAYOUTS = [
    "A Short History|\n\nIt began in the\nspring with no\nwarning|\n \t\nThe End",
    "Methods|\nSamples were taken from the river on each of the first nine days of\nMarch.",
    "Council votes to mend the old stone bridge|\nThe work starts in May and will take a\nyear.",
    "Bring these:|\n- a tent that sleeps\n  two people|\n- rope|\n• matches",
    "1. Boil the water.|\n2. Add salt|\n3) wait|\n\nII. Serving",
    "Title|\n=====|\nText follows.",
    "Dear Sam,|\nThe boat is ready.| Ask Mr.\nHale for it.",
    "Results|\n" + "long " * 40 + "line|\nnext one",
    "### 3. Feeding|\n\n**4. Water**|\n\n1.) Fill it.|\n2.) Wait.|\n\n- 5. Rest",
    "1. Fold the sheet| 2. Turn to page 3.| Cut it|\n\na) Dig| b) Sow|\n\n• Hats| • Boots",
    "I. Aims| II. Costs| III. Risks| IV. Plans|\n\nA. Cut the rope| B. Tie it| C. Pull",
    "Step 1. Open the lid.|\nStep 2. Pour.|\n\n## Chapter 3. Home|\n\nQ4. Why?",
    "Do this: 1. Sweep the hall| 2. Lock up",
    "The bus was full.|We walked!|It took an hour?|Yes.| Call os.Exit or java.io.File now.",
    "My aunt is kind .|She bakes ?|Cakes , yes .|we eat them !|they are good .| Use .Net or .zip",
    "We saw a cat.|it was cold.|after that we left!|nobody knew?|i did.| Read user.name and a.txt",
    'He said "go."|Then we won!!|All cheered. 🙂| see you| \n\n"It is late." (Okoro 9)| We left.',
    "We passed! 🎓🎉| It was hard. :-(| Never mind ;)| Lunch is on me.| £5 will do.",
    "Open [the map.](https://a.example/m)| Go to https://a.example/b| The road is shut.",
    "mira: has anyone seen the key to the shed by the|\njon: it is on the hook, at|\nmira: ta",
    "[09:14] <kit> the build is broken again and|\n[09:15] <bo> which one of the|\n[09:15] * kit",
    "3/4/2031, 18:02 - Ana Ruiz: come at 7 p.m.|\n3/4/2031, 18:05 - Dad: fine,|\nGuest 2: and me",
    "The committee has asked that we record one more thing, which is as\nfollows: nobody came.",
    "雨だ。|「寒い！」|帰ろう。",
]


def split(pieces):
    """Each sentence's range and token offsets in the document."""
    document, found = "".join(pieces), []
    for tokens, offset in ENGLISH.split_sentences(pieces):
        assert document.startswith(tokens.text, offset)
        for span, (first, last) in zip(tokens.ranges, pairwise(tokens.bounds), strict=True):
            found.append(((span + offset).tolist(), (tokens.offsets[first:last] + offset).tolist()))
    return found


def texts(document):
    return [document[start:end] for (start, end), _ in split([document])]


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r", "  \n"])
@pytest.mark.parametrize("marked", PROSE + LAYOUTS)
def test_examples(marked, line_end):
    marked = marked.replace("\n", line_end)
    document = marked.replace("|", "")
    assert texts(document) == [sentence.strip() for sentence in marked.split("|")]
    assert split(list(document)) == split([document])


def test_a_terminals_codes_are_white_space():
    link = "\x1b]8;;https://a.example\x1b\\here\x1b]8;;\x07"
    document = f"\x1b[1;32mAll\x1b[0m passed.\x1b(B\x1b[m See {link} \x9b2Know \x1b["
    found = split(list(document))
    assert found == split([document])
    assert [[document[start:end] for start, end in tokens] for _, tokens in found] == [
        ["All", "passed", "."],
        ["See", "here", "now", "["],
    ]


@pytest.mark.parametrize("width", [40, 60, 72])
def test_hard_wrapping_changes_nothing(width):
    for marked in PROSE:
        document = marked.replace("|", "")
        assert split([textwrap.fill(document, width, break_on_hyphens=False)]) == split([document])


PARTS = st.sampled_from(
    [
        "Mr",
        "the",
        "The",
        "A",
        "1",
        "''",
        "1. ",
        " 2) ",
        "a: ",
        "[1]",
        *["\x1b[0m", "\x1b]8;;", "\x1b\\", "\x1b", "²"],
        *'. . ?"()- :•🎈\n\r。\u200d\u0301',
    ]
)


@given(st.lists(st.lists(PARTS | st.characters()).map("".join)), st.sampled_from([7, 1000]))
def test_cuts_do_not_matter_and_nothing_is_lost(pieces, longest):
    document = "".join(pieces)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(sentences, "LONGEST_SENTENCE", longest)
        found = split(pieces)
        assert found == split([document]) == split(list(document))
    kept = "".join(document[start:end] for _, tokens in found for start, end in tokens)
    assert [c for c in kept if c.isprintable()] == [
        c for c in _TERMINAL_CODE.sub("", document) if c.isprintable() and c != " "
    ]


@pytest.mark.parametrize("piece", ["A heading\n\n", "It is done.\n", "Ask Dr.\r\r"])
def test_finished_text_does_not_wait(piece):
    pieces = iter([piece, "unread"])
    tokens, _ = next(ENGLISH.split_sentences(pieces))
    assert tokens.text.strip() == piece.strip()
    assert list(pieces) == ["unread"]


@pytest.mark.parametrize("unit", ["word ", "x", " "])
def test_memory_is_bounded_on_an_endless_line(unit):
    piece = unit * (50_000 // len(unit))
    tracemalloc.start()
    seen = sum(
        int((tokens.offsets[:, 1] - tokens.offsets[:, 0]).sum())
        for tokens, _ in ENGLISH.split_sentences(repeat(piece, 100))
    )
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert seen == 100 * len(piece.replace(" ", ""))
    assert peak < 3_000_000


ODD_WORDS = (
    "The|Tom|ii.|we|I|i|No.|cat.|said|1.|2.|b)|a)|x.|U.S.|dog.|(|)|.|[2]|war.3|it.the|ms.|a.m.|A|"
    'xD|Mm.|lab.|5|km.|J.|...|so!|what?|.5|http://a.example|e\u0301.|.[1]|."|?"|: 1.|'
    '\n|\r\n|of\n|-\n|. "\n|? "\n\n|2. "\n|\n\n12.|Dr. "\r\n'
)


@pytest.mark.parametrize("gaps", [" " * 12 + "\n", [" "] * 12 + [""]])
@pytest.mark.parametrize(("seed", "longest"), [(1, 1 << 16), (2, 1 << 16), (3, 50)])
def test_the_compiled_loop_agrees_with_its_twin(monkeypatch, seed, longest, gaps):
    monkeypatch.setattr(sentences, "LONGEST_SENTENCE", longest)
    choose = random.Random(seed)
    parts = " ".join(PROSE + LAYOUTS).replace("|", "").split(" ") + ODD_WORDS.split("|") * 10 * seed
    document = "".join(part + choose.choice(gaps) for part in choose.choices(parts, k=4000))
    whole = skeleton(document) + b"\n\n"
    ranges, _, _ = ENGLISH.find_sentences(document, whole, 0, 0)
    assert ranges.tolist() == splitter_twin.sentence_ranges(whole, longest)
    assert split(re.findall(r"(?s).{1,37}", document)) == split([document])


def test_ordinary_prose_needs_no_rule_in_python(monkeypatch):
    monkeypatch.setattr(sentences, "_judge", lambda *place: pytest.fail(f"asked about {place}"))
    prose = 'Dr. Hale of the U.S. Army came (see Fig. 2) in 1921.[3] "It is late." Is it? we left. '
    assert len(split([prose * 3 + "\n\nIt ended\nthere.\n"])) == 13
    assert len(split(['12. Cut it .\n\n" Is it late ? "\n\n'])) == 2
