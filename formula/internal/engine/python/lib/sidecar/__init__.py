"""The side process in which formula runs a formula's own Python."""
