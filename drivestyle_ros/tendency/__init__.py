"""Front and rear driving tendency from HDP-HSMM primitives."""
