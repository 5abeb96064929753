"""A pretrained BERT, RoBERTa or XLM-R as the encoder."""

from fastrnn.encoders.transformer.encoder import Transformer

__all__ = ["Transformer"]
