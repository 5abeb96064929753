"""The entry point that spaCy imports in every program, whether or not it uses fastrnn.

So this only registers a name. Attributes such as `Span._.parent` may belong to another package
until the component is asked for.
"""

from dataclasses import replace
from inspect import signature
from typing import Any

from fastrnn.base.extras import require


def make_component(
    nlp: Any,
    name: str,
    model: str = "en",
    threads: int | None = None,
    disable_tagger: bool = False,
    subbatch_max_tokens: int | None = None,
    beam: int | None = None,
    rbm: bool = False,
    nudge: bool = False,
    reranker: Any = None,  # spaCy's validation would convert between a string and a Boolean
    confidence: bool = False,
    exact: bool = False,
    function_tags: bool = False,
    dependencies: bool = False,
    encoder: str | None = None,
) -> Any:
    """Build the component. `subbatch_max_tokens` is benepar's, and is ignored."""
    from fastrnn.integrations._component import Component
    from fastrnn.integrations._noun_chunks import noun_chunks

    options = {
        "beam": beam,
        "rbm": rbm,
        "nudge": nudge,
        "reranker": reranker,
        "confidence": confidence,
        "exact": exact,
        "function_tags": function_tags,
        "dependencies": dependencies,
        "encoder": encoder,
    }
    component = Component(name, model, threads, disable_tagger, options)
    component.set_error_handler(nlp.default_error_handler)
    if component.replaces_noun_chunks(nlp.lang):
        # Docs that come back from other processes or from a DocBin take it from the vocabulary.
        nlp.vocab.get_noun_chunks = noun_chunks
    # What is assigned depends on the settings. `add_pipe` reads the metadata just after this call.
    meta = replace(nlp.get_factory_meta("fastrnn"), assigns=component.assigns)
    nlp.set_factory_meta("fastrnn", meta)
    return component


require("spacy", "spacy").Language.factory(
    "fastrnn",
    default_config={
        name: parameter.default
        for name, parameter in signature(make_component).parameters.items()
        if parameter.default is not parameter.empty
    },
    requires=["token.is_sent_start"],
    assigns=["token.tag", "span._.labels", "span._.parse_string", "span._.parent"],
    func=make_component,
)
