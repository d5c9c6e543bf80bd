"""What the commands do. Each has a function of its name, which takes its options."""
