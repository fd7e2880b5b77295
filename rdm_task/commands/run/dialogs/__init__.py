"""What the assistant is asked before and after a session. `hardware.dialog` shows the forms."""
