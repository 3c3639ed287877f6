"""What is learnt: tagging, distilling and pre-training."""
