"""What one independent component does over time, for any lives and delays."""
