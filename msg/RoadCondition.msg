# The road's surface, from a rain sensor, a weather service or the operator. It holds until the next.
string surface  # dry, wet or icy
