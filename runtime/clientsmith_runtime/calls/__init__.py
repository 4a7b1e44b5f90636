"""Running a call: its options, its request and the loop that sends it."""
