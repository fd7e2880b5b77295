"""What fits say: effects, cells, comparisons, predictions and the check of the fit."""
