"""The ranking methods, and the linear model that they fit. docs/methods/ranking.md explains them."""
