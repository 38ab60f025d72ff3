"""What every other part may use: arrays, units, parameters, model files, outputs, workers."""
