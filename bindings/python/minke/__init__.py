"""Many literals in one pass, and Suricata and Snort rules on captures."""

from ._inspect import inspect
from ._native import Matcher
from ._rules import Rules

__all__ = ["Matcher", "Rules", "inspect"]
