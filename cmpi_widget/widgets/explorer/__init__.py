"""The Explorer: one state model, and views that draw it."""
