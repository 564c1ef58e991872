"""Every speed and memory target, measured in one run. It takes about ten minutes."""

from tests.benchmarks import process, segmenter
from tests.support.labelled import MissingFootage

if __name__ == "__main__":
    try:
        process.print_rows(segmenter.targets() + process.targets())
    except MissingFootage as error:
        raise SystemExit(error) from None
