"""The recipes by name."""

from fastrnn.training.chart import DEFAULT, PAPER
from fastrnn.training.rbm import RBM
from fastrnn.training.ssn import DGSSN, DSSN, GSSN

RECIPES = {
    "default": DEFAULT,
    "paper": PAPER,
    "rbm": RBM,
    "gssn": GSSN,
    "dssn": DSSN,
    "dgssn": DGSSN,
}
