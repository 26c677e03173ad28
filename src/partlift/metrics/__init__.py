"""How good results are, measured against labels. Pure functions, one category at a time."""
