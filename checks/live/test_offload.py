"""`--gpu auto` in the real engine, with the CPU's matcher slowed so that any device is worth it."""

import unittest

from lab import Lab, Sensor, udp_frame, write_frames

RULES = """
alert udp any any -> any any (content:"humpback whale"; sid:1;)
alert tcp any any -> any any (content:"something to calibrate with"; sid:2;)
"""


class Offload(unittest.TestCase):
    def test_it_starts_under_load_and_stops_again(self) -> None:
        with Lab() as lab:
            keys = ("devices=0", "test.cpu-nanoseconds=1000", "thresholds=16,1000,4000")
            sensor = Sensor(
                lab, RULES, "-i", "left", "--threads=1", "--gpu=auto", *(f"--set=gpu.{key}" for key in keys)
            )
            capture = write_frames(lab.folder / "one.pcap", [udp_frame(b"." * 1200 + b"humpback whale")])
            sent, states = 0, []
            # The slowed CPU takes about 800 of these a second.
            for count, rate in ((100, 200), (10_000, 10_000), (100, 200), (100, 200)):
                lab.client.replay(capture, f"--loop={count}", f"--pps={rate}")
                sent += count
                sensor.reaches("detect.alert", sent)
                states.append([sensor.count(f"gpu.{name}") for name in ("starts", "stops", "bytes")])
            calm, _, after, later = states
            self.assertEqual(calm, [0, 0, 0])
            self.assertTrue(after[0] == after[1] > 0 and after[2] > 1000 * 1200, after)
            self.assertEqual(later, after)
            sensor.stop()
            self.assertEqual(len(sensor.sids()), sent)
