from hypothesis import given
from hypothesis import strategies as st

from fastrnn.io._counting import count_between

LETTERS = st.sampled_from("\0\na\xff\u0100\u010a\udc80\uffff\U0001000a")


@given(st.lists(LETTERS, max_size=5), st.integers(0, 300), LETTERS, LETTERS)
def test_it_agrees_with_its_twin(letters, repeats, first, last):
    text = "".join(letters) * repeats
    assert count_between(text, first, last) == sum(first <= letter <= last for letter in text)
