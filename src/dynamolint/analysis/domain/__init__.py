"""What a walk knows and notes: values, facts, events, its state, and what it asks of models."""
