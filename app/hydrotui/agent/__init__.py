"""This package is the assistant behind every front end: tools, the model, and the loop that joins them."""
