"""Each of formula's state modules can be imported from here: see sidecar.builtin."""
