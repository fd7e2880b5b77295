"""What every analysis needs: errors, compiling, progress and writing results."""
