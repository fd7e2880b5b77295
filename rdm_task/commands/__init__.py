"""What each `rdm-task` command does."""
