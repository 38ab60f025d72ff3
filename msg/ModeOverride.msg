# Holds a mode until it is released or the node restarts.
string mode  # aggressive, normal or defensive; empty to release
