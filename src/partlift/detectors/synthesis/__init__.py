"""Detection by synthesis (Hejrati 2015, chapter 3), with a small network as the part scorer."""
