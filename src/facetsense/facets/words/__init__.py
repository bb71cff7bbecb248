"""What each word says about the items, and which words could stand in each other's place."""
