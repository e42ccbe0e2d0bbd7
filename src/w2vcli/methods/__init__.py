"""The ways to learn vectors. The job around them is in `w2vcli.train`."""
