"""What is made equal for both sides: the clock, random numbers, timers and the network."""
