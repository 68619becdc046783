"""What a report says, in any format."""
