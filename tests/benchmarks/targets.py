"""Every speed and memory target, measured in one run. It takes about ten minutes."""

from tests.benchmarks import cameras, cortex_a53, process, scan, segmenter
from tests.support.labelled import MissingFootage

if __name__ == "__main__":
    try:
        whole = cameras.targets() + process.targets()
        others = segmenter.targets() + cortex_a53.targets() + scan.targets()
    except MissingFootage as error:
        raise SystemExit(error) from None
    process.print_rows(whole)
    process.print_rows(others)
