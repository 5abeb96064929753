"""The recipes by name."""

from fastrnn.training.chart import DEFAULT, PAPER
from fastrnn.training.rbm import RBM

RECIPES = {"default": DEFAULT, "paper": PAPER, "rbm": RBM}
