"""What every other layer shares: errors, ids, packed arrays, files and the model base."""
