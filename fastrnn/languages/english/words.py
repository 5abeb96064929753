"""English words, as the tokenizer's skeleton spells them: in ASCII, and without accents."""

import re
from bisect import bisect
from functools import cache
from pathlib import Path
from typing import NamedTuple


def _set(words: bytes) -> frozenset[bytes]:
    return frozenset(words.split())


# Abbreviations that lead into the next word, and so never end a sentence.
TITLES = _set(b"""
    mr mrs ms mx messrs mme mlle dr drs prof profs rev hon pres gov sen sens rep reps gen adm col
    capt cmdr lt maj sgt cpl pvt brig supt insp atty amb fr mt vs v cf viz e.g i.e eg ie p.s approx
    attn esp
""")
# Those of them that start a person's name, and seldom follow another abbreviation.
HONORIFICS = _set(b"Mr Mrs Ms Mx Dr")
# Abbreviations that may also end a sentence.
ABBREVIATIONS = _set(b"""
    al etc inc corp co cos ltd bros assn dept univ inst natl intl govt jr sr esq st ste ave blvd rd
    hwy ft jan feb apr jun jul aug sep sept oct nov dec tue tues thu thur thurs fri ibid eds resp
    incl misc spp subsp ala ariz calif colo conn fla ga kan ky md mich minn mont neb nev okla tenn
    tex va vt wis wyo oz lb lbs tbsp tsp sq figs eqs refs vols nos pp ff
""")
# Words, and look-alikes of words, that are abbreviations only before a number.
NUMBERINGS = _set(b"""
    no fig eq ref vol ch chap chr sec sect art para tab cat ca ext tel apt mar op ver ed mon wed sat
    sun est max ex ph
""")
# Prefixes that keep their hyphen.
PREFIXES = _set(b"""
    anti arch auto bi bio co counter cross de e ex extra hetero homo hyper hypo infra inter intra
    macro mal mega micro mid mini mis multi neo non over pan peri poly post pre pro proto pseudo
    quasi re semi sub super tri uh ultra um un uni vice
""")
CLITICS = _set(b"s m d re ve ll")
# Words that take any clitic, and those that take 't. A space beside their apostrophe is a slip.
HOSTS = _set(b"""
    i you he she it we they that there here who what where how let could would should might must
""")
NEGATED = _set(b"""
    n can won don doesn didn isn aren wasn weren hasn haven hadn couldn wouldn shouldn mustn needn
    mightn shan ain
""")
ELIDED = _set(b"em til till cause cos bout n t")  # These keep the apostrophe before them.
CLIPPED = _set(b"o ol an")  # These keep the apostrophe after them.
# Two words that are written as one, often for want of an apostrophe. Spellings that are common
# words, such as "well", "ill", "its", "lets" and "were", are not here.
FUSED = _set(b"""
    can|not gon|na wan|na got|ta out|ta lem|me gim|me do|nt does|nt did|nt is|nt are|nt was|nt
    were|nt has|nt have|nt had|nt could|nt would|nt should|nt ai|nt ca|nt wo|nt sha|nt must|nt
    need|nt might|nt i|m you|re they|re what|re i|ve you|ve we|ve they|ve who|ve could|ve would|ve
    should|ve might|ve must|ve you|ll they|ll it|ll that|ll there|ll who|ll what|ll you|d they|d
    he|d it|d that|d there|d who|d he|s she|s that|s there|s here|s who|s what|s where|s how|s
""")
# The ends of host names.
DOMAINS = _set(b"""
    com org net edu gov mil int info biz io ai app dev tv ly eu uk ca de fr jp cn au ru nl ch br nz
    se es
""")
# Units that are parted from their number. In the skeleton, the sign for micro is q.
UNITS = _set(b"""
    am pm h hr hrs hour hours min mins minutes sec secs ms ns qs day days wk wks week weeks mo
    months yr yrs year years km m cm mm qm nm mi mile miles yd yds ft cu feet in inch inches kg g mg
    qg ug mcg ng lb lbs oz ton tons l ml cl dl ql ul cc gal tsp tbsp cups mph kph kmh mpg rpm fps
    psi kpa hz khz mhz ghz kw mw gw kwh mah kv mv db kb mb gb tb kib mib gib kbps mbps gbps bp kda
    mol mmol ppm kcal cal kj px pt dpi mp hp bn mn million billion usd eur gbp v w
""")

# Words whose capital shows a new sentence, since they are seldom names. The counts add more.
OPENERS = _set(b"""
    A After All Also Although Among An And Another Any Are As At Because Before Both But By Can Did
    Do During Each Even Every Finally For From Furthermore He Her Here His How However I If In
    Instead Is It Its Later Let Many Meanwhile Moreover Most My No Nobody None Not Now Of On Once
    One Only Or Other Our Please She Since So Some Still Such That The Their Then There Therefore
    These They This Those Though Thus To Today Two Under We What When Where Which While Who Why With
    Yes Yet You Your
""")
# Words that start a clause, and so show a new sentence after a stop even with no capital.
STARTERS = _set(b"""
    i he she it we they you there my his her its our their your this these those im ive hes shes
    theyre youre thats theres the then but so because when now also however sometimes everyone
""")
# Common words that are also written as abbreviations.
SHORT_FORMS = _set(b"comp et fed lab lit min pop prep sub temp")
# Words that no heading ends in.
LINKS = _set(b"""
    a an the and or but of to in on at by for from with as than that between into is are was were
    has have had its his her their our my your said The
""")
# Words that start a phrase such as "At 9 a.m.", which is not yet a sentence.
PREPOSITIONS = _set(b"About After Around At Before By From In On Since Until")
# Words after which a single capital is a label and not an initial, and a number is not an item's.
LABELLED = _set(b"""
    appendix chapter chromosome class exhibit fig. figure grade group hepatitis level model
    number page panel part phase plan protein room section stage step table type version vitamin war
""")
# Words that start a heading or an item with its number, as in "Step 2. Stir".
NUMBERED_PARTS = _set(b"Article Chapter Exercise Lesson Part Q Question Rule Section Step Tip")
# Initials that often stand before a name, as in "U.S. Army".
COUNTRIES = _set(b"u.s u.k u.n e.u")
# Words with a capital that go on after a time, as in "9 a.m. Monday".
AFTER_TIMES = _set(b"""
    Monday Tuesday Wednesday Thursday Friday Saturday Sunday Mon Tue Tues Wed Thu Thur Thurs Fri Sat
    Sun January February March April May June July August September October November December Jan
    Feb Mar Apr Jun Jul Aug Sep Sept Oct Nov Dec Eastern Central Mountain Pacific Greenwich
""")
REPORTING_VERBS = _set(b"said says asked asks cried replied shouted exclaimed whispered")
EXCLAIMED_NAMES = _set(b"Yahoo Jeopardy Wham Yum")

VOCABULARY_FILE = Path(__file__).parents[2] / "data" / "en-words.txt"
LONGEST_SHORTENED = 6  # letters; a longer word that is not listed is no abbreviation
# No vowel, or none but the first letter; or an end that English words do not have.
_CONTRACTED = re.compile(rb"[^aeiouy]+|.[^aeiouy]{2,}|[^aeiouy]{4,}e|.*[^aeiouyrwh]r")
# Sounds that speakers make, in any length, and the words of chat that have no vowel.
_FILLER = re.compile(
    rb"m+h*m+|h+m+(?:ph?)?|.*(?:hmm|mmm|shh)|[aeou]+h+|[eu]+[hr]*m+|e+r+|a+w+|h+[au]+h+|a?[ru]+gh+"
    rb"|ps+t|pf+t|tsk|[bg]rr+|zz+|ok|y[aeu]+[hp]|nah|lol|omg|idk|thx|plz|btw|tbh|smh"
)
_LISTED = TITLES | ABBREVIATIONS | NUMBERINGS


class Vocabulary(NamedTuple):
    """Common words, from counts of running text. `scripts/word_list.py` makes the list."""

    ordered: list[bytes]  # in lower case
    words: frozenset[bytes]  # the same, less those that may be abbreviations
    openers: frozenset[bytes]  # with their capitals


@cache
def vocabulary() -> Vocabulary:
    """The common words, read at their first use."""
    listed = VOCABULARY_FILE.read_bytes()
    ordered = listed.lower().split()
    openers = OPENERS.union(re.findall(rb"[A-Z]\w+", listed))
    two_consonants = (x for x in ordered if len(x) == 2 and x.strip(b"aeiouy") == x)
    return Vocabulary(ordered, frozenset(ordered).difference(_LISTED, two_consonants), openers)


def is_filler(word: bytes) -> bool:
    """Whether a word is a sound such as "Mhm". Without its capital, "mm" is a unit."""
    return word not in UNITS and _FILLER.fullmatch(word.lower()) is not None


def is_shortened(word: bytes) -> bool:
    """Whether a word that is on no list looks like an abbreviation.

    It does if it has lost its vowels (Pfc, Asst), or is a longer word cut off (Lieut).
    """
    if not (1 < len(word) <= LONGEST_SHORTENED and word.isalpha() and word[1:].islower()):
        return False
    lowered = word.lower()
    if lowered in vocabulary().words or lowered in _LISTED or is_filler(word):
        return False
    return bool(_CONTRACTED.fullmatch(lowered)) or _is_cut_off(lowered)


def _is_cut_off(word: bytes) -> bool:
    """Whether a word in lower case ends in a consonant, and is how a longer one starts."""
    ordered = vocabulary().ordered
    first = bisect(ordered, word)
    longer = (each for each in ordered[first : first + 8] if len(each) > len(word) + 1)
    return word[-1] not in b"aeiouy" and any(each.startswith(word) for each in longer)


def is_broken(left: bytes, right: bytes) -> bool:
    """Whether a hyphen at a line end breaks one word (remem-bered) or joins two (sun-dried)."""
    words, left = vocabulary().words, left.lower()
    if left + right in words:
        return True
    if right in (b"and", b"or", b"to"):
        return False
    return left in PREFIXES or len(right) < 3 or left not in words or right not in words


def lacks_space(left: bytes, right: bytes) -> bool:
    """Whether `left.Right` is the end of a sentence and the start of another, and not a name."""
    _, words, openers = vocabulary()
    lowered = left.lower()
    if len(left) < 2 or right.lower() in DOMAINS:
        return False
    if lowered in _LISTED:  # Only "etc" and those that are also words, such as "cat", may end one.
        return (lowered in NUMBERINGS or lowered == b"etc") and right.lower() in STARTERS
    if right.islower():
        return right in STARTERS or (lowered in words and right.title() in OPENERS)
    if right in OPENERS or right in HONORIFICS:
        return True
    return lowered in words and (right in openers or (left.islower() and right.lower() in words))
