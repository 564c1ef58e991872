import argparse

from stirwatch.settings.reference import example_file, reference_page


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--markdown", action="store_true", help="print the manual's tables instead")


def run(args: argparse.Namespace) -> int:
    print(reference_page() if args.markdown else example_file(), end="")
    return 0
