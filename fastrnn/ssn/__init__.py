"""Henderson's (2004) Simple Synchrony Network (SSN): a left-corner parser and reranker.

Section 2 of the paper, the derivations, is in `transitions` and `_ssn_rules`. Section 3, the
network, is in `network` and `_ssn`. Section 4, the three training criteria, is in `criteria`.
Section 5, the search, is in `_ssn_search`. Section 6's reranker is in `reranking`.
"""
