"""English head rules: the table of Collins (1999), appendix A, as Tregex applies it."""

from fastrnn.languages.heads import HeadRules

_NOUN_PHRASE = [
    ("right", "NN|NNP|NNPS|NNS|NX|POS|JJR"),
    ("left", "NP"),
    ("right", "$|ADJP|PRN CD JJ|JJS|RB|QP"),
]

_RULES = {
    "ADJP": [("left", "NNS QP NN $ ADVP JJ VBN VBG ADJP JJR NP JJS DT FW RBR RBS SBAR RB")],
    "ADVP": [("right", "RB RBR RBS FW ADVP TO CD JJR JJ IN NP JJS NN")],
    "CONJP": [("right", "CC RB IN")],
    "FRAG": [("right", "")],
    "INTJ": [("left", "")],
    "LST": [("right", "LS :")],
    "NAC": [("left", "NN NNS NNP NNPS NP NAC EX $ CD QP PRP VBG JJ JJS JJR ADJP FW")],
    "NML": _NOUN_PHRASE,
    "NP": _NOUN_PHRASE,
    "NX": [("left", "")],
    "PP": [("right", "IN TO VBG VBN RP FW")],
    "PRN": [("left", "")],
    "PRT": [("right", "RP")],
    "QP": [("left", "$ IN NNS NN JJ RB DT CD NCD QP JJR JJS")],
    "RRC": [("right", "VP NP ADVP ADJP PP")],
    "S": [("left", "TO IN VP S SBAR ADJP UCP NP")],
    "SBAR": [("left", "WHNP WHPP WHADVP WHADJP IN DT S SQ SINV SBAR FRAG")],
    "SBARQ": [("left", "SQ S SINV SBARQ FRAG")],
    "SINV": [("left", "VBZ VBD VBP VB MD VP S SINV ADJP NP")],
    "SQ": [("left", "VBZ VBD VBP VB MD VP SQ")],
    "UCP": [("right", "")],
    "VP": [("left", "TO VBD VBN MD VBZ VB VBG VBP AUX AUXG VP ADJP NN NNS NP")],
    "WHADJP": [("left", "CC WRB JJ ADJP")],
    "WHADVP": [("right", "CC WRB")],
    "WHNP": [("left", "WDT WP WP$ WHADJP WHPP WHNP")],
    "WHPP": [("right", "IN TO FW")],
    "X": [("right", "")],
    "XS": [("right", "IN")],
}

COLLINS = HeadRules(_RULES, ("CC", "CONJP"), (",", ":", ".", "``", "''", "-LRB-", "-RRB-"))
