"""The named constructions of English, as Tregex patterns over cleaned Penn Treebank trees.

`fastrnn search --named` runs them, and docs/search.md prints them. Each distinct node that a
pattern matches is one instance. benchmarks/constructions.py scores them against gold annotation.
"""


def _words(words: str) -> str:
    """A description of any of some words, in upper or lower case."""
    return f"/(?i)^({'|'.join(words.split())})$/"


def _verb(words: str) -> str:
    return f"(/^VB/ < {_words(words)})"


IMPERATIVE_VP = "VP [ <# VB | <# (VP <# VB) ]"
_BE = "be am is are was were been being 'm 're"
_BE_OR_S = f"{_BE} 's"
_GET = "get gets got gotten getting"
_HAVE = "have has had having 've 'd"
_IS = "is was 's"
_IS_OR_HAS = _verb("'s")
# After "'s", these participles and any that has an object show that it stands for "has".
_NEVER_PASSIVE = _words("been got gone come become")
# After "be", the training sets of EWT and GUM have these as adjectives twice as often or more.
_ADJECTIVAL = _words(
    "complicated concerned delighted excited expired gone impressed interested overpriced pleased "
    "privileged related satisfied scared shocked tired unemployed unprecedented worried"
)
# A parser often tags a participle as a past tense, which cannot follow an auxiliary.
_PARTICIPLE = "(VP <# VBN|VBD | <# (VP <# VBN|VBD))"
_FINITE = "(S < S | < (VP !< TO|VBG))"
_IT = f"(NP <<: {_words('it')})"
# After one of these verbs, "if" and "what" start an indirect question.
_ASKING = _words(
    "ask asks asked asking wonder wonders wondered wondering know knows knew see tell told sure "
    "check decide understand remember explain matter idea"
)
_FREE_RELATIVE = f"(WHNP << {_words('what whatever whoever whichever')})"
_NOT_A_FOCUS = _words("a an no one someone something nothing")
_NOT_IN_A_FOCUS = _words("only first last same kind type thing place way time")
# The focus of a cleft is definite. "It is a town that I like" and "It is the best film that I know"
# have a referring "it" and an ordinary relative clause.
_FOCUS = f"NP !<<, JJ !<<, {_NOT_A_FOCUS} !<< JJS|RBS !<< {_NOT_IN_A_FOCUS}"
_CLEFT_CLAUSE = f"SBAR <<, {_words('who whom that')} < {_FINITE}"

CONSTRUCTIONS = {
    "passive": (
        f"VP|SQ|SINV [ < {_verb(f'{_BE} {_GET}')} < {_PARTICIPLE}"
        f" | < {_verb(_GET)} < (S <: {_PARTICIPLE})"
        f" | < {_IS_OR_HAS} < (VP < (VBN !< {_NEVER_PASSIVE}) !< NP)"
        f" | < (VP <<# VBN $+ (VP < {_verb(_BE)})) == SINV ]"
        " !< (NP < EX) !< (ADJP|NP $++ VP > VP)"
        f" !< (VP < (VBN < {_ADJECTIVAL}) !< (PP < (IN < by)))"
    ),
    "passive-agent": f"VP < VBN=verb < (PP < (IN < {_words('by')}) < NP=agent)",
    "perfect": (
        f"VP|SQ|SINV [ < {_verb(_HAVE)} < {_PARTICIPLE}"
        f" | < {_IS_OR_HAS} < (VP < (VBN < {_NEVER_PASSIVE} | $ NP)) ]"
    ),
    "progressive": f"VP|SQ|SINV < {_verb(_BE_OR_S)} < (VP <# VBG | <# (VP <# VBG))",
    "modal": "__ < MD=modal",
    "imperative": f"S !< NP < ({IMPERATIVE_VP}) >+(S) _ROOT_",
    "to-infinitive": "VP < TO < VP",
    "phrasal-verb": "VP < /^VB/=verb < PRT=particle",
    "double-object": "VP < (/^VB/=verb $+ (NP=indirect $+ NP=direct))",
    "relative-clause": (
        f"SBAR < {_FINITE} [ > NP [ < /^WH/ | <: S ] | < (WHNP < (WDT < {_words('that')}))"
        f" | < {_FREE_RELATIVE} !$-- (__ < {_ASKING}) !> SBAR !> _ROOT_ ]"
    ),
    "reduced-relative": "VP <# VBN|VBG $-- NP=noun > NP",
    "complement-clause": (
        f"SBAR > VP|ADJP < {_FINITE} [ <, S | < (IN < {_words('that whether')})"
        f" | $-- (__ < {_ASKING}) [ < /^WH/ | < (IN < {_words('if')}) ] ]"
    ),
    "adverbial-clause": (
        f"SBAR > VP|S|SQ|SINV|SBARQ < {_FINITE} [ < (IN !< {_words('that whether if')})"
        f" | <<, {_words('if when whenever wherever')} !$- (__ < {_ASKING}) ]"
    ),
    "conditional": f"SBAR < (IN < {_words('if unless')}) !$- (__ < {_ASKING})",
    "existential": "S|SQ|SINV < (NP < EX)",
    "extraposition": (
        f"S|SQ < {_IT} <+(VP) (ADJP|NP > VP|SQ !<<: {_words('it')}"
        f" $+ (S|SBAR < (VP < TO) | <, S | <, (IN < {_words('that for whether')})))"
    ),
    "it-cleft": (
        f"S < {_IT} <+(VP) (VP < {_verb(f'{_IS} be been')} !< ADJP|VP"
        f" [ < (PP|ADVP|SBAR !$ NP $+ ({_CLEFT_CLAUSE})) | < (NP <<# NNP|PRP $+ ({_CLEFT_CLAUSE}))"
        f" | <+(NP) ({_FOCUS} !$-- NP $+ ({_CLEFT_CLAUSE} < WHNP"
        f" !< (S < (VP < VP < {_verb(_BE)})))) ])"
    ),
    "wh-cleft": f"S < (SBAR <<, {_words('what')} $++ (VP < {_verb(_IS)} !< VP))",
    "wh-question": "SBARQ < /^WH/=word",
    "yes-no-question": "SQ !> SBARQ !< SQ",
    "base-noun-phrase": "NP !<< NP",
}
