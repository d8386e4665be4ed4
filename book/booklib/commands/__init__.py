"""``paperlib book``, ``paperlib notebook`` and ``paperlib run``."""
