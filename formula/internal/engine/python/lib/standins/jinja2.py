"""Stands in for Jinja2 on a host without it, for modules that only check what a template gave them."""


class Undefined:
    """No argument is ever one: formula fails the call instead."""


class StrictUndefined(Undefined): ...


class TemplateError(Exception): ...
