"""What a scored export adds up to: counts, themes and changes."""
