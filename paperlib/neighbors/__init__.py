"""Exact nearest neighbours.

``by_class``, ``gap`` and ``balls`` ask the questions. ``search`` hands each to one of three
methods: ``tree``, ``pruned`` (with ``sketch``) or ``flat`` (with ``slabs``).
"""
