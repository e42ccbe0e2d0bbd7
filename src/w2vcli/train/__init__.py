"""A training job around any method of `w2vcli.methods`. `job.py` has its steps in order."""
