"""Each folder here is one stage of the chain, with its keys, its kernels and its description in words."""
