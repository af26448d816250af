"""Each of formula's execution modules can be imported from here: see sidecar.builtin."""
