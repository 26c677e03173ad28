"""Analysis by synthesis with linear parts; Hejrati (2015), chapter 3."""
