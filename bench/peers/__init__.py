"""Programs that stand for what a user would otherwise run."""
