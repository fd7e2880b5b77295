"""What a design says of its data: its identity, columns, details, criterion and model."""
