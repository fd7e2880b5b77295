"""What the task and the analysis share: errors, spreadsheets, YAML, commands and plots."""
