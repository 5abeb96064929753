"""What the Penn Treebank's labels, tags and function tags mean, with those that OntoNotes added."""

from collections.abc import Sequence
from functools import lru_cache

from fastrnn.forest.labels import WRAPPERS, category, functions

PHRASES = {
    "ADJP": "adjective phrase",
    "ADVP": "adverb phrase",
    "CONJP": "conjunction of several words, such as “as well as”",
    "EDITED": "words that the speaker went on to correct",
    "FRAG": "fragment: not a full clause",
    "INTJ": "interjection",
    "LST": "marker of an item in a list",
    "META": "remark that is not part of the text",
    "NAC": "not a constituent: words that modify together",
    "NML": "nominal modifier inside a noun phrase",
    "NP": "noun phrase",
    "NX": "head of a complex noun phrase",
    "PP": "prepositional phrase",
    "PRN": "parenthetical remark",
    "PRT": "particle of a phrasal verb",
    "QP": "quantity or measure inside a noun phrase",
    "RRC": "reduced relative clause",
    "S": "clause",
    "SBAR": "subordinate or relative clause",
    "SBARQ": "direct question that starts with a wh-word",
    "SINV": "clause with its subject after the verb",
    "SQ": "yes-or-no question, or the main clause of a wh-question",
    "UCP": "coordination of unlike phrases",
    "VP": "verb phrase",
    "WHADJP": "wh-adjective phrase, such as “how old”",
    "WHADVP": "wh-adverb phrase, such as “when”",
    "WHNP": "wh-noun phrase, such as “which book”",
    "WHPP": "prepositional phrase with a wh-word, such as “of which”",
    "X": "unknown or unclear phrase",
} | dict.fromkeys(WRAPPERS, "the whole sentence")

TAGS = {
    "ADD": "web or email address",
    "AFX": "affix that stands alone",
    "CC": "coordinating conjunction",
    "CD": "cardinal number",
    "DT": "determiner",
    "EX": "existential “there”",
    "FW": "foreign word",
    "GW": "part of a word that was split",
    "HYPH": "hyphen",
    "IN": "preposition or subordinating conjunction",
    "JJ": "adjective",
    "JJR": "adjective, comparative",
    "JJS": "adjective, superlative",
    "LS": "marker of an item in a list",
    "MD": "modal verb",
    "NFP": "decorative punctuation or emoticon",
    "NN": "noun, singular or mass",
    "NNP": "proper noun, singular",
    "NNPS": "proper noun, plural",
    "NNS": "noun, plural",
    "PDT": "predeterminer, such as “all” in “all the”",
    "POS": "possessive ending",
    "PRP": "personal pronoun",
    "PRP$": "possessive pronoun",
    "RB": "adverb",
    "RBR": "adverb, comparative",
    "RBS": "adverb, superlative",
    "RP": "particle",
    "SYM": "symbol",
    "TO": "the word “to”",
    "UH": "interjection",
    "VB": "verb, base form",
    "VBD": "verb, past tense",
    "VBG": "verb, gerund or present participle",
    "VBN": "verb, past participle",
    "VBP": "verb, present tense, other than third person singular",
    "VBZ": "verb, present tense, third person singular",
    "WDT": "wh-determiner, such as “which”",
    "WP": "wh-pronoun, such as “who”",
    "WP$": "possessive wh-pronoun: “whose”",
    "WRB": "wh-adverb, such as “how”",
    "XX": "unfinished or unintelligible word",
    ".": "punctuation that ends a sentence",
    ",": "comma",
    ":": "colon, semicolon, dash or ellipsis",
    "``": "opening quotation mark",
    "''": "closing quotation mark",
    "-LRB-": "opening bracket",
    "-RRB-": "closing bracket",
    "$": "currency sign",
    "#": "pound or number sign",
    "-NONE-": "empty element, such as a trace",
}

FUNCTIONS = {
    "ADV": "adverbial",
    "BNF": "beneficiary",
    "CLF": "it-cleft",
    "CLR": "closely tied to the verb",
    "DIR": "direction",
    "DTV": "dative",
    "ETC": "“et cetera” or the like",
    "EXT": "extent",
    "HLN": "headline",
    "IMP": "imperative",
    "LGS": "logical subject of a passive",
    "LOC": "location",
    "MNR": "manner",
    "NOM": "used as a noun",
    "PRD": "predicate",
    "PRP": "purpose or reason",
    "PUT": "where something is put",
    "SBJ": "subject",
    "SEZ": "reported speech",
    "TMP": "time",
    "TPC": "moved to the front",
    "TTL": "title",
    "UNF": "unfinished",
    "VOC": "form of address",
}


@lru_cache(maxsize=1 << 10)
def explain(label: str) -> str:
    """The meaning of a label or tag, such as "noun phrase; subject". It is empty if unknown."""
    meaning = PHRASES.get(category(label)) or TAGS.get(category(label))
    roles = [FUNCTIONS[tag] for tag in functions(label) if tag in FUNCTIONS]
    return "; ".join([meaning, *roles]) if meaning else ""


def is_penn_treebank(tags: Sequence[str]) -> bool:
    """Whether three in four of a tree's tags are Penn's. Other treebanks reuse some labels."""
    return 4 * sum(tag in TAGS for tag in tags) >= 3 * len(tags)
