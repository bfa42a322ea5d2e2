"""The methods, which propose values and strategies, and the proof step, which accepts them."""
