"""The work behind ``marginbook tradeoff`` and ``marginbook margin``.

The commands and their JSON are the interface. In Python, use :mod:`marginbook.estimators`.
"""

__all__: list[str] = []
