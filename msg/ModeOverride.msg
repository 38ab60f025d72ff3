# Holds a mode until it is released.
string mode  # aggressive, normal or defensive; empty to release
