"""For each line "STEPS INPUT OUTPUT", makes that request and prints its wall and CPU seconds."""

import sys
import time

import fovea

for line in sys.stdin:
    steps, source, output = line.split()
    wall, cpu = time.perf_counter(), time.process_time()
    fovea.image(source).step(steps).save(output)
    print(time.perf_counter() - wall, time.process_time() - cpu, flush=True)
