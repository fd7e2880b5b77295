"""What a design tells those who read its data: its identity, its columns and its model."""
