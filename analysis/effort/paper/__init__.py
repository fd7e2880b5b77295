"""The paper's own method: a Bayesian observer, a metalearner, quantiles and a grid search."""
