"""What a TFLite model must give: by the reference interpreters, and by real arithmetic."""
