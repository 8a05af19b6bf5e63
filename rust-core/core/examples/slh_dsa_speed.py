"""The CPU time of one PyCryptodome key and signature on one thread, to set beside `slh_dsa_speed.rs`.

Usage: python3 slh_dsa_speed.py SLH-DSA-SHA2-128-24 ...   (needs pycryptodome 4.8)
"""

import sys
import time

from Crypto.PublicKey import SLHDSA
from Crypto.Signature import slhdsa

for name in sys.argv[1:]:
    start = time.process_time()
    key = SLHDSA.generate(param_set=SLHDSA.ParamSet(name), threads=1)
    print(f"{name} keygen {time.process_time() - start:.1f} s", flush=True)
    start = time.process_time()
    slhdsa.new(key, threads=1).sign(b"firmware")
    print(f"{name} sign {time.process_time() - start:.1f} s", flush=True)
