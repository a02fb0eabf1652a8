"""The mathematics: pure functions on arrays, and the frozen records that they return."""
