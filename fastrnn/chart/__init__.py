"""The recursive chart parser of Billingsley and Curran (2012)."""
