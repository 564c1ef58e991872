"""Runs the scenarios or the real clips, and prints what passes."""

import argparse
import re
import sys
from collections import Counter
from itertools import groupby
from pathlib import Path

import cv2

from tests.scenarios.catalogue import HELD_OUT_SEEDS, cases, wide_takes
from tests.scenarios.clips import CLIPS, Clip
from tests.scenarios.scene import Scene
from tests.scenarios.watch import ContactSheet


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("only", nargs="?", default="", help="a regular expression for case names")
    parser.add_argument("--seeds", type=int, nargs=2, metavar="N", help="the first and the last")
    parser.add_argument("--clips", action="store_true", help="the real clips instead")
    parser.add_argument("--sheets", type=Path, metavar="DIR", help="draw each case that fails")
    parser.add_argument("--all-sheets", action="store_true", help="and each one that passes")
    parser.add_argument("--span", type=float, nargs=2, metavar="S", help="the seconds to draw")
    args = parser.parse_args()
    cv2.setNumThreads(1)
    return explain_clips(args) if args.clips else sweep(args)


def sweep(args):
    seeds = range(args.seeds[0], args.seeds[1] + 1) if args.seeds else HELD_OUT_SEEDS
    chosen = [case for case in cases(wide_takes(seeds)) if re.search(args.only, str(case))]
    faults, totals = [], Counter()
    print(f"{'scenario':18}{'alone':>7}{'visited':>9}{'activity':>10}")
    for scenario, group in groupby(chosen, lambda case: case.scenario):
        passes, activity = {False: [], True: []}, 0
        for case in group:
            scene = Scene(case)
            span = args.span or (scene.visitor.enters_s - 2, scene.visitor.enters_s + 7.6)
            outcome, fault = _run(scene, str(case), span, args)
            passes[bool(case.visitor)].append(fault is None)
            faults += [f"{case}: {fault}"] * bool(fault)
            totals["visits" if case.visitor else "nuisance scenes"] += 1
            totals.update([fault.split(":")[0]] if fault else [])
            if not case.visitor:
                activity += bool(outcome.activity)
                totals["nuisance seconds"] += outcome.length_s
                totals["of them activity"] += sum(each.duration_s for each in outcome.activity)
            elif fault and fault.startswith("missed") and outcome.activity:
                totals["missed, but with activity"] += 1
        totals["nuisance scenes with activity"] += activity
        alone, visited = (f"{sum(p)}/{len(p)}" if p else "" for p in passes.values())
        verdict = "pass" if all(passes[False] + passes[True]) else "FAIL"
        print(f"{scenario:18}{alone:>7}{visited:>9}{activity or '':>10}  {verdict}", flush=True)
    print(*faults, *(f"{name}: {total:.0f}" for name, total in totals.items()), sep="\n")
    print(f"{len(chosen) - len(faults)} of {len(chosen)} pass")
    return 1 if faults or not chosen else 0


def explain_clips(args):
    faults = 0
    for name in filter(re.compile(args.only).search, CLIPS):
        outcome, fault = _run(Clip(name), name, args.span or (0, 24), args)
        activity_s = sum(each.duration_s for each in outcome.activity)
        print(f"{name}: {fault or 'right'}; {activity_s:.0f} s of activity")
        for stretch in outcome.stretches if args.only else ():
            print(f"{stretch.start_s:7.1f} to {stretch.end_s:7.1f} s  {stretch.text}")
        faults += bool(fault)
    return 1 if faults else 0


def _run(film, name, span, args):
    sheet = ContactSheet(*span) if args.sheets else None
    outcome = film.run(sheet)
    fault = film.fault(outcome)
    if sheet and (fault or args.all_sheets):
        sheet.save(args.sheets / f"{name}.png")
    return outcome, fault


if __name__ == "__main__":
    sys.exit(main())
