"""The loop, the step and the checkpoints, which every task shares."""
