import chamber


class Waiter(chamber.SimpleModel):
    """Waits for a share of the usual time to food, then responds at random."""

    share = chamber.parameter(0.5, 0, 1, "", "share of the interval spent waiting")
    rate = chamber.parameter(1.0, 0.01, 10, "1/s", "response rate after the wait")

    def behave(self, now, rng):
        interval = marker = 0.0
        while True:
            pause = max(marker + self.share * interval - now.time, 0)
            now = yield pause + rng.exponential(1 / self.rate)
            if now.food:
                interval += 0.2 * (now.time - marker - interval)
            if now.food or now.onsets or now.session_start:
                marker = now.time
