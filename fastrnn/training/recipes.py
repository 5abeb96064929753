"""The recipes by name."""

from fastrnn.training.annotation.dependencies import DEPENDENCIES
from fastrnn.training.annotation.functions import FUNCTIONS
from fastrnn.training.chart.rbm import RBM
from fastrnn.training.chart.recipes import DEFAULT, PAPER, TRANSFORMER
from fastrnn.training.ssn.learner import DSSN, GSSN
from fastrnn.training.ssn.retraining import DGSSN

RECIPES = {
    "default": DEFAULT,
    "paper": PAPER,
    "transformer": TRANSFORMER,
    "rbm": RBM,
    "functions": FUNCTIONS,
    "dependencies": DEPENDENCIES,
    "gssn": GSSN,
    "dssn": DSSN,
    "dgssn": DGSSN,
}
