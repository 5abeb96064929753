"""The tags and labels of the Penn Treebank and its successors, such as OntoNotes."""

_TAGS = """
    CC CD DT EX FW IN JJ JJR JJS LS MD NN NNP NNPS NNS PDT POS PRP PRP$ RB RBR RBS RP SYM TO UH VB
    VBD VBG VBN VBP VBZ WDT WP WP$ WRB # $ , . : `` '' " ( ) -LRB- -RRB- -LSB- -RSB- -LCB- -RCB-
    -NONE- ADD AFX AUX AUXG GW HYPH NFP
"""
_LABELS = """
    TOP ROOT S1 S SBAR SBARQ SINV SQ ADJP ADVP CONJP FRAG INTJ LST NAC NML NP NX PP PRN PRT QP RRC
    UCP VP WHADJP WHADVP WHNP WHPP X EDITED
"""
TAGS, LABELS = frozenset(_TAGS.split()), frozenset(_LABELS.split())
