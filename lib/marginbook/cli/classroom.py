import argparse


def add_commands(commands: argparse._SubParsersAction) -> None:
    """Register this module's commands."""
