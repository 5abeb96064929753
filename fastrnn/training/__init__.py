"""Training: `train`, and the one loop that every recipe runs in."""

from fastrnn.training.run import train

__all__ = ["train"]
