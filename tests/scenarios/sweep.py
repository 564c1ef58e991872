"""Run the scenarios D1 to D13 and print what passes: `python -m tests.scenarios.sweep`."""

import argparse
import re
import sys
from itertools import groupby
from pathlib import Path

import cv2

from tests.scenarios.catalogue import COMPACT_TAKES, Scene, cases, wide_takes
from tests.scenarios.watch import ContactSheet, watch
from tests.support.labelled import frame_rate, read_frames


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("only", nargs="?", default="", help="a regular expression for case names")
    parser.add_argument("--compact", action="store_true", help="only the default suite's takes")
    parser.add_argument("--seeds", type=int, default=1, help="rounds of the wide sweep")
    parser.add_argument("--footage", metavar="SCENE", help="instead, explain a real scene")
    parser.add_argument("--sheets", type=Path, metavar="DIR", help="draw each case that fails")
    parser.add_argument("--all-sheets", action="store_true", help="and each one that passes")
    parser.add_argument("--span", type=float, nargs=2, metavar="S", help="the seconds to draw")
    args = parser.parse_args()
    cv2.setNumThreads(1)
    return explain_footage(args) if args.footage else sweep(args)


def sweep(args):
    takes = COMPACT_TAKES if args.compact else wide_takes(args.seeds)
    chosen = [case for case in cases(takes) if re.search(args.only, str(case))]
    faults = []
    print(f"{'scenario':18}{'alone':>7}{'visited':>9}")
    for scenario, group in groupby(chosen, lambda case: case.scenario):
        passes = {False: [], True: []}
        for case in group:
            fault = run_case(case, args)
            passes[case.visited].append(fault is None)
            if fault:
                faults.append(f"{case}: {fault}")
        alone, visited = (f"{sum(p)}/{len(p)}" if p else "" for p in passes.values())
        verdict = "pass" if all(passes[False] + passes[True]) else "FAIL"
        print(f"{scenario:18}{alone:>7}{visited:>9}  {verdict}", flush=True)
    print(*faults, f"{len(chosen) - len(faults)} of {len(chosen)} pass", sep="\n")
    return 1 if faults or not chosen else 0


def run_case(case, args):
    scene = Scene(case)
    span = args.span or (scene.visitor.enters_s - 2, scene.visitor.enters_s + 7.6)
    sheet = ContactSheet(*span) if args.sheets else None
    fault = scene.fault(watch(scene.frames(), case.take.fps, sheet))
    if sheet and (fault or args.all_sheets):
        sheet.save(args.sheets / f"{case}.png")
    return fault


def explain_footage(args):
    fps = frame_rate(args.footage)
    sheet = None
    if args.sheets:
        span = args.span or (0, (sum(1 for _ in read_frames(args.footage)) - 1) / fps)
        sheet = ContactSheet(*span)
    for stretch in watch(read_frames(args.footage), fps, sheet).stretches:
        print(f"{stretch.start_s:7.1f} to {stretch.end_s:7.1f} s  {stretch.text}")
    if sheet:
        sheet.save(args.sheets / f"{args.footage}.png")
    return 0


if __name__ == "__main__":
    sys.exit(main())
