"""What several folders need and none owns. Any of them may import it, and users may not."""
