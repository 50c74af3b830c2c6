"""This package estimates what events will cost, and measures how fast this machine runs them."""
